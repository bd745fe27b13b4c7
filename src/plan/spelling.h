// spelling.h: an order's names as its earlier file has them, where those lead to the same
// functions.
//
// Hashes change with a checkout's path or a crate's version. To a build that follows renames the
// old ones are as good, and to write the new ones would change every line.
#pragma once

#include "plan/planned_module.h"

// Call once the order is chosen, while its binary is in place. Sets `old_spellings`, and
// `follows_renames` as far as the binary and the folder show it.
void plan_find_spellings(struct planned_module *planned, const char *folder);

// An array of what to write for each name of the order.
static inline const char *const *planned_spellings(const struct planned_module *planned)
{
    bool keeps_old = planned->follows_renames && planned->old_spellings;
    return keeps_old ? planned->old_spellings : planned->order.names;
}
