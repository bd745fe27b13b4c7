// gate.h: `huddle check` on linked binaries, from the command line's files to a verdict on each.
#pragma once

#include "gate/remedy.h"

struct gate_request {
    char *const *operands; // array, as for pairs_read()
    struct run_sources runs;
    struct limits limits;
    const char *architecture; // of a fat Mach-O file; or NULL
};

// A zeroed struct is ready for gate_check(), and needs its cleanup either way.
struct gate {
    struct pairs pairs;
    struct findings *modules; // array, in step with the orders
    bool has_runs;
    struct remedy remedy;
};

// A check that is not met is no error here, but a module's `failure`.
MUST_USE struct error *gate_check(const struct gate_request *request, struct gate *out);
void gate_cleanup(struct gate *gate);
