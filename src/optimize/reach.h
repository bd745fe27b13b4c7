// reach.h: what the addresses say of a gain, before anything is timed. The caller frees the texts.
#pragma once

#include "optimize/builds.h"

// If the code that the orders can move is next to nothing of the run's memory, a clause that says
// so; or else NULL.
char *reach_sliver(const struct planned_module *plan, uint64_t peak_rss);

// Two copies of one file can differ by a few percent from where they lie on disk alone, so a
// measurement counts only if the addresses give it a cause. Returns why the last relink, which
// must be in place, can have none; or NULL.
char *reach_rules_out_gain(const struct builds *builds);
