// predict.h: what will inputs that nobody recorded run, and where should it go?
#pragma once

#include "order/workload.h"

// Whether the module has enough code for a prediction to save anything.
bool prediction_can_pay(const struct workload *workload);

// A sequence of functions that did not run, to follow those that did. `graph` is the static graph
// of the workload's build, and may be empty.
uint32_t *predict(const struct workload *workload, const struct lists *graph);
