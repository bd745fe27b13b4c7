// revision.h: an earlier order, changed no more than it has to be.
#pragma once

#include "order/candidates.h"

// What a line of the earlier order stands for now.
struct earlier_line {
    size_t *functions; // array
    bool is_exact;     // they have its very name; or else any one of them may be the renamed one
};

struct revision_inputs {
    const struct workload *workload;
    const struct earlier_line *earlier; // array
    enum goal goal;
    bool has_other_goal; // than the earlier order, so only its predictions may stay
    // The fresh sequence is no guide: threads race for their first calls, or the earlier order was
    // made from call counts that are now lacking.
    bool ignores_turns;
};

// Takes fresh candidates and predictions. Where the earlier order can be mended to do about as
// well, that takes the place of the predictions, or of the best candidate. Returns whether it took
// the latter's. `newcomers` gets the sequence of what ran, and had not for the earlier order.
bool order_revise(const struct revision_inputs *inputs, struct candidate *candidates,
                  uint32_t **predicted, uint32_t **newcomers);
