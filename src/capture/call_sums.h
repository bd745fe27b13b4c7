// call_sums.h: calls added up by site and target, in the order that each was first met.
#pragma once

#include "base/hash_index.h"
#include "capture/profile.h"

// A zeroed struct is empty.
struct call_sums {
    struct call_count *calls; // array
    struct hash_index index;
};

// Makes room for a total of `count`, to save growing by steps.
void call_sums_reserve(struct call_sums *sums, size_t count);
void call_sums_add(struct call_sums *sums, const struct call_count *call);
void call_sums_cleanup(struct call_sums *sums);
