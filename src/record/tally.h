// tally.h: from what the stubs counted to who called whom.
//
// A function's entry counts each arrival by the return address on the stack, which names the call
// site however the call was made, even from code that is not patched. After a tail call that
// address is an earlier caller's. So each tail call counts itself by the same address, and the
// tally moves that many arrivals over to it.
#pragma once

#include "record/patcher.h"

// Starts zeroed but for the catalog.
struct tally {
    struct catalog *catalog;
    struct edge_map *edges;
    struct import_map *imports;
};
void tally_cleanup(struct tally *tally);

// Takes in what an array of patchers has counted since the last time.
void tally_gather(struct tally *tally, struct patcher *const *patchers, const struct region *map);
void tally_add_arrival(struct tally *tally, const struct region *map, uint64_t return_address,
                       uint32_t callee);
// Replaces the calls of the catalog's profile.
void tally_publish(const struct tally *tally);
