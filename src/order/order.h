// order.h: a candidate as the names of an order file, and what they are expected to do.
#pragma once

#include "order/candidates.h"

struct order {
    const char *algorithm;
    // Array of borrowed names, with none twice. Every alias is here, since the next link may fold
    // functions differently or keep another of their names.
    const char **names;
    size_t ran_names; // how many are of functions that ran; the predicted ones follow
    size_t predicted_count;

    // Of the functions that ran.
    size_t function_count;
    uint64_t bytes;
    struct footprint before, after, floor;
    struct layout_cost cost_before, cost_after;
};

// `predicted` is a sequence, and `leftovers` an array of names to end with. Aliases keep the turns
// that they have in the array `earlier`. All three may be empty.
struct order order_make(const struct workload *workload, const struct candidate *candidate,
                        const uint32_t *predicted, const char *const *leftovers,
                        const char *const *earlier);
void order_cleanup(struct order *order);
