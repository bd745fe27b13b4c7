// optimize.h: the loop. Record, order, relink, and keep the result only if it is proven better.
#pragma once

#include "optimize/proof.h"
#include "optimize/remainder.h"

// Set `request` and zero the rest. It needs its cleanup either way, which undoes what is not kept.
struct optimization {
    const struct optimize_request *request;
    struct training training;
    struct builds builds; // its plan has only the modules that were relinked

    struct judgement *judgements; // array, one for each test; empty if the relink was not timed
    bool is_sliver;               // see reach.h
    char *rejection;              // why the relink is not kept, or NULL
    bool misbehaves;              // which is the reason
    bool is_worse;                // or this is
    struct remainder remainder;   // if it is kept
};

// Leaves the relinked modules in place, for now, whether they are to be kept or not.
MUST_USE struct error *optimize_decide(struct optimization *job);
// Puts the originals back; or else writes the order files, and lets the relink stand.
MUST_USE struct error *optimize_conclude(struct optimization *job);
void optimization_cleanup(struct optimization *job);

// The absolute path of a kept module's order file. The caller frees it.
char *optimize_order_path(const struct optimization *job, const struct planned_module *planned);
