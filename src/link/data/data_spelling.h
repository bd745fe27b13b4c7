// data_spelling.h: an order of data, with the hashes of its earlier file where those do as well.
#pragma once

#include "link/data/data_graph.h"
#include "link/data/data_order.h"

// For a build that follows renames. `graph` is of the link that `order` was found in.
struct data_order data_order_spelled_as(const struct data_order *order, const char *earlier_path,
                                        const struct data_graph *graph);
