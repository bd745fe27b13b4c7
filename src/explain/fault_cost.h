// fault_cost.h: what it costs to make a module's pages resident, and to let them go again.
//
// A tracer sees no faults, and one fault maps anything from a page to megabytes, by how the file
// lies in the page cache. So huddle maps the same pages the same way, touches them, and times that.
#pragma once

#include "explain/catalog.h"

struct fault_cost {
    double ns;
    uint64_t faults;
};

// For the pages that one process shared with the file, while that is in memory.
struct fault_cost fault_cost_of(const struct start_module *module);
