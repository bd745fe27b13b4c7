// edits.h: the user's own say in an order, as AOSP's create_orderfile.py offers it.
#pragma once

#include "link/name_set.h"
#include "plan/planned_module.h"

struct plan_edits {
    struct name_set denied;
    const char *last_symbol;         // what each run first calls after this is left out; or NULL
    bool adds_leftovers;             // all that never ran follows
    const char *const *mapped_names; // array: the leftovers of a module whose binary is not at hand
};

static inline void plan_edits_cleanup(struct plan_edits *edits)
{
    name_set_cleanup(&edits->denied);
}

// Takes functions out of each module's candidates and predictions, and sets its leftovers.
MUST_USE struct error *plan_edit(struct planned_module *plan, struct plan_edits *edits);
