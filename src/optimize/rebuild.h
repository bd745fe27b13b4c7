// rebuild.h: one more build, for a project that lacks -ffunction-sections or -fdata-sections.
#pragma once

#include "link/relink.h"
#include "optimize/request.h"

// Whether the last relink left much stuck for want of such a flag, and the user agrees to one.
bool rebuild_is_wanted(const struct optimize_request *request, const struct relink *relink);
// Runs the clean build, or else ages just the objects in question and runs the usual one.
MUST_USE struct error *rebuild(const struct optimize_request *request, struct relink *relink,
                               struct stash *stash);
