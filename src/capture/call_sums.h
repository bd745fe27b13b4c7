// call_sums.h: calls added up by site and target, in the order that each was first met.
//
// A large program has millions, so the index is a bare table of positions in the array. That takes
// a fraction of a general map's time and memory.
#pragma once

#include "capture/profile.h"

// A zeroed struct is empty.
struct call_sums {
    struct call_count *calls; // array
    uint32_t *slots;          // a position plus 1, or 0
    size_t slot_count;        // a power of 2
};

// Makes room for a total of `count`, to save growing by steps.
void call_sums_reserve(struct call_sums *sums, size_t count);
void call_sums_add(struct call_sums *sums, const struct call_count *call);
void call_sums_cleanup(struct call_sums *sums);
