// neighbours.h: lines up groups of functions so that the same runs use those that lie side by side.
#pragma once

#include "order/workload.h"

struct group {
    uint64_t users; // a bit for each trace
    double size;
    uint32_t *functions; // a sequence
};

// Rearranges `lineup`, an array of at least one index into the array `groups`. The end that is used
// more comes first.
void neighbours_arrange(const struct trace *traces, const struct group *groups, uint32_t *lineup);
