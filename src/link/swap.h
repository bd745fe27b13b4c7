// swap.h: switches modules between their old and new builds, at the paths that workloads name.
//
// Both sides are fresh copies, so that neither has an edge from how it was written to disk.
#pragma once

#include "link/stash.h"

// `paths` is an array of modules that the stash has the originals of.
MUST_USE struct error *swap_prepare(const struct stash *stash, char *const *paths);
MUST_USE struct error *swap_to(char *const *paths, enum stand_in which);
