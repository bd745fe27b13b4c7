// zones.h: records a program through the runtime library, with no tracing.
//
// Each process writes a capture of its own to a folder beside the output. When all have ended,
// those are packed into one. If huddle itself is killed, they are still there to merge.
#pragma once

#include "capture/profile.h"

struct zones_plan {
    const char *output;
    const char *program;                     // the file that is run
    double last_seconds, slow_frame_seconds; // for a flight recorder; or 0
    bool follows_heap;
    char *const *memory_zones; // array of functions
    char *const *symbols;      // array: see debug_file.h
};

// Fills the profile, which has its mode and command, and writes it. `status` is the program's.
MUST_USE struct error *record_zones(const struct zones_plan *plan, char *const *argv,
                                    struct profile *profile, int *status);
