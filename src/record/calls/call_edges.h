// call_edges.h: from what the stubs counted to who called whom.
//
// A function's entry counts each arrival by the return address on the stack, which names the call
// site however the call was made, even from code that is not patched. After a tail call that
// address is an earlier caller's. So each tail call counts itself by the same address, and the
// table of call edges moves that many arrivals over to it.
#pragma once

#include "record/calls/patcher.h"

// Starts zeroed but for the module table.
struct call_edges {
    struct module_table *module_table;
    struct edge_map *edges;
    struct import_map *imports;
};
void call_edges_cleanup(struct call_edges *edges);

// Takes in what an array of patchers has counted since the last time.
void call_edges_gather(struct call_edges *edges, struct patcher *const *patchers,
                       const struct region *map);
void call_edges_skip(struct patcher *patcher); // what it has counted so far
void call_edges_add_arrival(struct call_edges *edges, const struct region *map,
                            uint64_t return_address, uint32_t callee);
// Adds to the calls of the module table's profile.
void call_edges_publish(const struct call_edges *edges);
