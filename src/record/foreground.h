// foreground.h: records a program that keeps the terminal, its signals and its exit status.
#pragma once

#include "record/catalog.h"

struct foreground_plan {
    char *const *argv;
    struct catalog *catalog; // with the profile to fill
    double seconds;          // how long to record; 0 for no limit
    const char *output;      // the capture, written as soon as the recording ends
};

struct foreground_result {
    int status; // as from waitpid
    bool reached_until;
    bool gave_way;     // see tracer_gave_way()
    bool left_running; // the program's children outlived it
};

// Returns when the program has ended, which may be long after the recording has.
MUST_USE struct error *record_in_foreground(const struct foreground_plan *plan,
                                            struct foreground_result *out);
