// swap.h: switches modules between their old and new builds, at the paths that workloads name.
//
// All sides are fresh copies, so that none has an edge from how it was written to disk.
#pragma once

#include "link/stash.h"

// The original, from the stash, becomes STAND_IN_OLD and each relink before `next`, all of which
// left it as it was.
MUST_USE struct error *swap_note_original(const struct stash *stash, const char *path,
                                          enum stand_in next);
// `paths` is an array of such files. As a build has just left them, they become both `which` and
// STAND_IN_AS_BUILT.
MUST_USE struct error *swap_note_build(char *const *paths, enum stand_in which);
MUST_USE struct error *swap_to(char *const *paths, enum stand_in which);
