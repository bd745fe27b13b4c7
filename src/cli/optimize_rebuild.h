// optimize_rebuild.h: for `optimize`: one more build, for a project that lacks -ffunction-sections.
#pragma once

#include "link/relink.h"

struct rebuild_plan {
    const char *build;
    const char *clean_build; // or NULL, to age just the objects in question and run `build`
    bool is_agreed;          // so there is no need to ask
};

// Looks at the last relink, and if it left functions stuck for want of the flag, builds again.
MUST_USE struct error *rebuild_if_needed(const struct rebuild_plan *plan, struct relink *relink,
                                         struct stash *stash);
