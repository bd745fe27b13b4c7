// proof.h: brings builds before the judge, on the user's tests and within one budget.
#pragma once

#include "optimize/builds.h"

// The layouts of one build.
struct layouts {
    const char *label;
    unsigned slots[MOST_LAYOUTS];
};

struct proof_plan {
    const char *subject;         // for the user: "old against new"
    const struct layouts *sides; // the first is the one to beat
    size_t side_count;
    const struct criterion *criteria; // array; empty only to check behaviour
    size_t layouts;
    bool layouts_are_links; // rather than copies
    bool has_two_links;     // of the first side, if only to show what differs between any two
    double seconds;
};

struct proof {
    struct builds *builds;
    struct process_runner processes;
    const struct proof_plan *plan; // in hand
    double seconds_left;
    double pass_seconds; // to run each test once
};

// `out` starts zeroed, and needs its cleanup either way.
MUST_USE struct error *proof_open(struct proof *out, struct builds *builds);
void proof_cleanup(struct proof *proof);

// What it takes for any verdict to be possible.
double proof_least_seconds(const struct proof *proof, const struct proof_plan *plan);
// Gives an array with a judgement for each test, for decide(). The training commands are held to
// their behaviour too. Where a side of two misbehaves, that is the last judgement.
MUST_USE struct error *proof_run(struct proof *proof, const struct proof_plan *plan,
                                 struct judgement **out);
// After runs, and before the next build or the end: see source_watch.h.
MUST_USE struct error *proof_check_sources(struct proof *proof);
