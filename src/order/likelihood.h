// likelihood.h: given that some functions run, how likely is each of the others to?
#pragma once

#include "order/workload.h"

enum prospect {
    PROSPECT_NONE, // not to be considered, even as a way to others
    PROSPECT_OPEN,
    PROSPECT_RUNS,
};

// Functions that are likely to run together are a family, and have the same outlook.
struct outlook {
    uint32_t family;       // the node that heads it, and so its place in link order
    double chance_per_kib; // of the family's code; 0 if no way leads there
};

// Takes a prospect for each function, and gives an outlook for each that is open. The workload
// must have its static graph. The caller frees the result.
struct outlook *likelihood(const struct workload *workload, const enum prospect *prospects);
