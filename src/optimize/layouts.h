// layouts.h: the original and the relink in several layouts each, so that luck cannot decide.
//
// Where the build is quick it links them, with padding. Otherwise they are copies, which differ
// only in where they lie on disk and in memory.
#pragma once

#include "optimize/proof.h"

// `sides` has the first layout of the original and of the relink. Sets how many `plan` has, and of
// what kind.
MUST_USE struct error *layouts_make(struct proof *proof, bool may_link, struct layouts sides[2],
                                    struct proof_plan *plan);

bool layouts_can_be_links(const struct builds *builds);
// As many as the plan has, however long they take; or copies, if the build will not give them.
MUST_USE struct error *layouts_link(struct builds *builds, struct layouts sides[2],
                                    struct proof_plan *plan);
