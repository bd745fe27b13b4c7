// block_profiles.h: the profiles that the technique `blocks` needs, of which way each branch goes.
#pragma once

#include "optimize/choice.h"

// Records the training commands with the modules that are in place, and writes a profile for each
// one that is to have the technique, beside its order in `folder`.
MUST_USE struct error *block_profiles_make(const struct optimize_request *request,
                                           const struct choice *choice, struct planned_module *plan,
                                           const char *folder);
