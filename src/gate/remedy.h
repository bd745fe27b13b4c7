// remedy.h: the command that renews the orders that have gone stale.
#pragma once

#include "gate/findings.h"
#include "gate/runs.h"

// It is made from the same runs, and becomes the hint of each module that needs it. NULL if none
// does, or there are no runs. The caller frees it.
char *remedy_for(struct findings *modules, const struct run_sources *runs);
