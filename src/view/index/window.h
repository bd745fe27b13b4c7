// window.h: a stretch of one lane, in about as many pieces as there are pixels to show it.
#pragma once

#include "view/index/lane.h"

enum {
    LARGEST_BLOCKS = 100
};

struct window {
    uint64_t from, to;
    uint64_t step; // what is shorter is joined with its neighbours; 0 keeps every item
    size_t most;   // pieces
};

// An array in order of time. A plot also has its points just outside, and allocations have the
// largest of those that span the window. `is_partial` says that `most` kept some out; allocations
// then have only the largest.
struct lane_summary *window_read(const struct lane *lane, const struct lane_store *store,
                                 struct window window, bool *is_partial);
