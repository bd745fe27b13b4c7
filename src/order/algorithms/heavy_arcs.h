// heavy_arcs.h: the part of a call graph that is worth a costly algorithm's time.
#pragma once

#include "order/workload.h"

// An array, roughly the heaviest first. No function has more than `most_each` of them, and beyond
// `most` in all, only functions that would be left without a neighbour on each side get more.
struct arc *heavy_arcs(const struct workload *workload, uint32_t most_each, size_t most);
