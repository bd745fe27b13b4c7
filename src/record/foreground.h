// foreground.h: records a program that keeps the terminal, its signals and its exit status.
#pragma once

#include "record/recorder.h"

// Returns when the program has ended, which may be long after the recording has.
MUST_USE struct error *record_in_foreground(const struct recording_plan *plan, char *const *argv,
                                            struct recording_result *out);

// What huddle does at intervals while a program runs.
struct chore {
    int (*run)(void *context); // returns a descriptor whose input brings its next turn early, or -1
    void *context;
    double seconds;
    bool (*take_signal)(void *context, int number); // optional; what it takes is not passed on
};

// The same with a chore in place of a recorder. `status` is as from waitpid.
MUST_USE struct error *run_in_foreground(const struct child_plan *plan, const struct chore *chore,
                                         int *status);
