// target_link.h: the link of one target, inside the user's build, with its order and techniques.
#pragma once

#include "link/job.h"

struct target_link {
    const char *folder; // of the job
    const struct link_target *target;
    const struct link_command *command; // the build's own
    struct link_report *report;         // has the output's path, and gets the rest
    int *status;                        // gets the linker's
};

// An error means that it could not be ordered, and may not have been linked at all.
MUST_USE struct error *target_link_run(const struct target_link *link);
