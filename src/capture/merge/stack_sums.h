// stack_sums.h: builds a profile's tree of frames, and adds up its samples by stack.
#pragma once

#include "base/hash_index.h"
#include "capture/profile.h"

// Set `profile`, which has no frames yet, and zero the rest.
struct stack_sums {
    struct profile *profile;
    struct hash_index frames, costs;
    uint32_t *sample_numbers; // array, by frame: from 1, or 0 if no sum ends there
};

// The index of that frame, which is added if it is new.
uint32_t stack_sums_frame(struct stack_sums *sums, struct frame frame);
// Adds its count and weight to the one sample that stands for all of its stack.
void stack_sums_add(struct stack_sums *sums, const struct stack_sample *sample);
void stack_sums_add_cost(struct stack_sums *sums, const struct call_cost *cost);
void stack_sums_cleanup(struct stack_sums *sums);
