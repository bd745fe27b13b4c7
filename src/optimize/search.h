// search.h: finds the best set of techniques with few links.
//
// All that have no price are tried together, against the order of functions alone, and one by one
// only if that fails or loses. Each that has a price is then timed by itself on top of the rest,
// since nobody should pay for nothing. It joins them if the user accepts it.
#pragma once

#include "optimize/proof.h"

// `best` is the slot of the builds' `techniques`, before and after. Settles every open technique.
// One that cannot be linked or run is no error.
MUST_USE struct error *search_run(struct proof *proof, unsigned *best);

// Those that are applied on the model's word alone.
technique_set search_untimed(const struct builds *builds);
