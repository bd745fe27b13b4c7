// session.h: what the judge's steps share, in judge.c, inspection.c and timing.c.
#pragma once

#include "base/random.h"
#include "measure/behaviour/printed.h"
#include "measure/judgement.h"

// What a side was seen to need, in any of its layouts.
struct side_needs {
    char **modules, **data; // arrays
    int *statuses;          // array: of each command's first run
    double user_seconds;    // of the first runs together
};

struct session {
    const struct judge_plan *plan;
    struct judgement *out;
    struct side_needs *needs; // array, one for each side
    struct random random;
    struct printed_number *first_numbers; // array, one for each command of the first side
    double longest_first_run;             // of those, in seconds
    bool needs_memory_runs;
};

// Shifts the stack: at random, within a part of a page that is the layout's own.
size_t session_padding(struct session *session, size_t layout);
// The seconds after which a run is taken to hang, or 0 if there is no telling.
double session_patience(const struct session *session, size_t side, bool is_cold);
void session_evict(const struct session *session, size_t side);

MUST_USE struct error *inspect_sides(struct session *session);
MUST_USE struct error *time_sides(struct session *session);
