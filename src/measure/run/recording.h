// recording.h: recordings of the user's commands, run as the judge runs them.
#pragma once

#include "measure/run/run.h"

struct recorded_run {
    const char *command;
    const struct run_rules *rules;
    enum record_mode mode; // one that has a module table
    bool may_miss_mark;    // it may exit before it gets there
    bool is_complete;      // every branch is followed, rather than bursts
};

// `out` starts zeroed, and needs its cleanup either way. `result` may be NULL.
MUST_USE struct error *run_recorded(const struct recorded_run *run, struct profile *out,
                                    struct run_result *result);
