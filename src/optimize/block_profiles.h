// block_profiles.h: the profiles that the technique `blocks` needs, of which way each branch goes.
#pragma once

#include "optimize/builds.h"

// Records the training commands with the modules that are in place, and writes a profile for each
// one that is to have the technique, where its link will look for it.
MUST_USE struct error *block_profiles_make(struct builds *builds);
