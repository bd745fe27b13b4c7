// durations.h: percentiles of any number of times, in little memory.
//
// They are exact for a few, and within 1% for more. The least and the most are always exact.
#pragma once

#include <stdint.h>

// A zeroed struct is empty.
struct durations {
    uint64_t count, sum, least, most;
    uint64_t *few;     // array, until there are many
    uint64_t *buckets; // array, from then on
    uint32_t first_bucket;
};

void durations_add(struct durations *durations, uint64_t ns);
// By nearest rank, for a percent from 0 to 100. 0 if there are none.
uint64_t durations_percentile(const struct durations *durations, double percent);
void durations_cleanup(struct durations *durations);
