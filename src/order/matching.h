// matching.h: which functions of the build to be ordered do the recorded ones stand for?
#pragma once

#include "base/lists.h"
#include "order/module_profile.h"

struct match_counts {
    size_t recorded;       // functions, the toolchain's start-up glue aside
    size_t lost, nameless; // left out: the first are among `recorded`, and the others are not
    size_t demangled;      // left out too: no linker knows them by that name
    bool lacks_sizes;      // some are known by name only, and have been given a size and a place
};

struct matching {
    struct function *functions; // array, by address; the names are borrowed
    // For each function of the module's profile, its indexes in those: none if it is not to be
    // ordered, and several if they cannot be told apart.
    struct lists matches;
    uint32_t *unmovable; // array: those that ran, and that no order can list
    struct match_counts counts;
};

// The `target` need not be the recorded build. Without one, the functions are those recorded.
struct matching matching_make(const struct module_profile *module, const struct binary *target);
void matching_cleanup(struct matching *matching);

// Whether an order file can name it.
bool function_is_listable(const struct function *function);
// Other names would read as a comment or as two lines, or are demangled.
bool name_is_listable(const char *name);
