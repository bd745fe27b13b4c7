// area.h: what huddle adds to a process for one module: thunks for its guards, and stubs for its
// detours and hooks.
#pragma once

#include "record/agent/host.h"
#include "record/calls/counter.h"
#include "record/process/pause.h"

struct placing {
    struct module_table *module_table;
    struct counter *counter; // NULL unless calls are counted
    struct host *host;
    const struct remote *remote;
    struct pause *pause; // NULL if none of the code has run yet
    bool keeps_calls;    // see entries_disassemble()
};

// For a region of a module that has been surveyed. Returns why it could not be done, or NULL.
const char *area_add(const struct placing *placing, const struct region *region);
