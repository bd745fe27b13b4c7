// traces.h: the first calls of many profiles, sorted out by module.
#pragma once

#include "capture/profile.h"

// One module's part in one profile.
struct trace {
    const struct profile_module *module;
    const struct function **functions; // array, in order of first call
};

// The traces that belong in one order file.
struct module_traces {
    struct trace *traces; // array, never empty, in the order of the profiles
};

// Modules are the same if their build ids are, or their paths. So are two of one file name,
// being taken for two builds, unless some profile has two modules of that name.
struct module_traces *traces_by_module(const struct profile *profiles);
void traces_cleanup(struct module_traces **modules);
