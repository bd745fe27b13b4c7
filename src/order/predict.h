// predict.h: making room for inputs that nobody recorded.
#pragma once

#include "order/workload.h"

// Whether the module has enough code for the static graph to be of any use. Without that graph the
// other two do nothing.
bool prediction_can_pay(const struct workload *workload);

// A sequence of functions that did not run, to follow those that did.
uint32_t *predict_unseen(const struct workload *workload);
// How many functions of another sequence a new input is expected to need, against those that were
// `predicted`, which must be some.
double predict_share_of_chances(const struct workload *workload, const uint32_t *sequence,
                                const uint32_t *predicted);

// Rearranges a group, of functions that the same traces use, for inputs that are more like the
// other traces. `users` has a bit for each trace, by function.
void predict_within_group(const struct workload *workload, const uint64_t *users, uint32_t *group);
