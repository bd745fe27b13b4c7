// link_order.h: the order in which the linker met a module's functions.
//
// Neighbours in that order are of one source file, and tend to run together. Addresses show it only
// until the module is linked with an order file.
#pragma once

#include "order/workload.h"

// Sets the workload's `link_places` if its module is in order already. `entries` is an array of the
// unwind table's, which linkers leave in the order of their inputs.
void link_order_recover(struct workload *workload, const struct code_range *entries);

// Sorts a sequence.
void link_order_sort(const struct workload *workload, uint32_t *sequence);

// Greater numbers than those of functions, as the static graph has for tables, are their own.
static inline uint32_t link_place(const struct workload *workload, uint32_t function)
{
    bool has_moved = workload->link_places && function < workload_size(workload);
    return has_moved ? workload->link_places[function] : function;
}
