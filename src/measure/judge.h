// judge.h: does a candidate behave as the original does, and is it better? `optimize`, `trial` and
// `compare` all ask here. It prints nothing.
//
// Every layout of every side is first run once, traced. That shows which files it needs and what it
// does, and leaves it warm. The sides that behave are then run in paired rounds: warm, cold, and,
// where the kernel's figure would be another process's, once more for their memory.
#pragma once

#include "measure/judgement.h"
#include "measure/run/runner.h"

#define ALPHA 0.05 // for all of one command's verdicts together

// The least that times differ by from the alignment of code alone. It is assumed where the layouts
// are only copies of one link, and so cannot show it.
#define ASSUMED_VARIANCE 0.02

enum {
    DEFAULT_LAYOUTS = 4,
    MOST_LAYOUTS = 32,
};

// A copy of an array, without the cold ones unless they are wanted or are all there is.
struct criterion *criteria_of(const struct criterion *all, bool with_cold);

struct side_plan {
    const char *label;     // for people: "B", "After", "gcc-12 pgo"
    const char *name;      // of its work, in place of the commands; NULL for its program's
    char *const *commands; // array. They run in turn; costs add up, and printed numbers multiply
    size_t reference;      // the earlier side that it is judged against
    bool is_absent;        // it could not be made
};

// How the user wants things judged.
struct judge_rules {
    double margin; // a fraction
    uint64_t seed;
    bool higher_is_better;
    bool finishes_least_pairs; // even past the budget
    struct behaviour_rules behaviour;
};

struct judge_plan {
    struct runner *runner;
    const struct judge_rules *rules;
    const struct side_plan *sides;    // array; the first is the original
    const struct criterion *criteria; // array, the main one first; empty only to check behaviour
    char *const *modules;             // array: the files in which the sides differ, if known
    bool holds_behaviour;
    size_t layouts;
    double least_variance;
    size_t comparisons; // of one side with another, in all; they and the criteria share ALPHA
    double seconds;
    void (*show_progress)(const char *runs, size_t rounds); // or NULL
};

MUST_USE struct error *judge(const struct judge_plan *plan, struct judgement *out);

// How often each command of a side has to run for any verdict to be possible.
double judge_least_passes(const struct judge_plan *plan);
