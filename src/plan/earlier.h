// earlier.h: the orders that the folder has already, as a start for the new ones.
#pragma once

#include "plan/planned_module.h"

// Call once each module has fresh candidates and predictions.
void plan_revise(const struct plan_inputs *inputs, struct planned_module *plan);
