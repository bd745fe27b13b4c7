// departures.h: listed functions that have left for a module with no order, as a new library.
//
// Their own module has nothing left to lose, but a run maps them scattered again.
#pragma once

#include "gate/mapped.h"
#include "order/module_profile.h"

struct departures {
    size_t count;       // of those that ran
    struct mapped code; // of those, where they are now
    char *module;       // the path of the one that has the most; or NULL. The caller frees it
};

// `gone` is an array of names, from the order at `order_path` of the module of `own`.
struct departures departures_find(const char *const *gone, const char *order_path,
                                  const struct module_profile *own,
                                  const struct module_profiles *all);
