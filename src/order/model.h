// model.h: what a layout will cost the recorded workload, without linking it.
#pragma once

#include "order/footprint.h"
#include "order/workload.h"

enum {
    MODEL_TLB_ENTRIES = 64
};

struct layout_cost {
    double windows;    // of 64 KiB that an average run maps
    double tlb_misses; // for each call or return within the module; 0 if none is known
};

// Each gives an address for every function. The caller frees them.
uint64_t *addresses_as_linked(const struct workload *workload);
// The sequence comes first, from 0 on, with all that has to move along. What cannot move follows.
uint64_t *addresses_in_order(const struct workload *workload, const uint32_t *sequence);

struct layout_cost layout_cost(const struct workload *workload, const uint64_t *addresses);

// An array of where the functions of a sequence lie.
struct code_range *ranges_at(const struct workload *workload, const uint32_t *sequence,
                             const uint64_t *addresses);
