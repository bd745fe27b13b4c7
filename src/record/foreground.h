// foreground.h: records a program that keeps the terminal, its signals and its exit status.
#pragma once

#include "record/recorder.h"

// Returns when the program has ended, which may be long after the recording has.
MUST_USE struct error *record_in_foreground(const struct recording_plan *plan, char *const *argv,
                                            struct recording_result *out);

// What huddle does at intervals while a program runs.
struct chore {
    void (*run)(void *context);
    void *context;
    double seconds;
};

// The same with a chore in place of a recorder. `status` is as from waitpid.
MUST_USE struct error *run_in_foreground(const struct child_plan *plan, const struct chore *chore,
                                         int *status);
