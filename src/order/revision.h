// revision.h: an earlier order, changed no more than it has to be.
#pragma once

#include "order/candidates.h"

struct revision_inputs {
    const struct workload *workload;
    const char *const *earlier; // array: the names of the earlier order
    enum goal goal;
    bool has_races; // between threads, so first calls come in another order each run
};

// Takes fresh candidates and predictions. Where the earlier order can be mended to do about as
// well, that takes the place of the best candidate, of the predictions, or of both.
void order_revise(const struct revision_inputs *inputs, struct candidate *candidates,
                  uint32_t **predicted);
