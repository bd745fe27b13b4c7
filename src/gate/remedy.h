// remedy.h: the command that renews the orders that have gone stale.
#pragma once

#include "gate/findings.h"
#include "gate/runs.h"

struct remedy {
    char *command;      // for a shell; NULL if no order needs one. The caller frees it
    const char *caveat; // or NULL
    bool links;         // the command does, so the user need not
};

// It is made from the same runs, and becomes the hint of each module that needs it.
struct remedy remedy_for(struct findings *modules, const struct run_sources *runs);
