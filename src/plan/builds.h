// builds.h: which build of each recorded module is to be ordered?
#pragma once

#include "plan/planned_module.h"

// `plan` is an array in step with the profile's modules. Sets the path, the id and the binary of
// each that is not foreign.
MUST_USE struct error *plan_find_builds(const struct plan_inputs *inputs,
                                        struct planned_module *plan);
// The same, but only for the modules that `inputs` names a binary of.
MUST_USE struct error *plan_assign_binaries(const struct plan_inputs *inputs,
                                            struct planned_module *plan);
