// refresh.h: the files that `optimize` kept, made again for the present source, with no timing.
#pragma once

#include "optimize/builds.h"
#include "optimize/stand_ins.h"

// Set `request`, with `refreshes`, and zero the rest. The cleanup puts the binaries back, unless
// refresh_run() has succeeded.
struct refresh {
    struct optimize_request *request; // GOAL_UNKNOWN becomes the goal that the orders had
    struct stand_ins stand_ins;
    struct training training;
    struct builds builds;
    struct batched_file *files; // array
};

MUST_USE struct error *refresh_run(struct refresh *job);
void refresh_cleanup(struct refresh *job);
