// judge.h: does a candidate behave as the original does, and is it better? `optimize`, `trial` and
// `compare` all ask here. It prints nothing.
//
// Every layout of every side is first run once, traced. That shows which files it needs and what it
// does, and leaves it warm. The sides that behave are then run in paired rounds: warm, cold, and,
// where the kernel's figure would be another process's, once more for their memory.
#pragma once

#include "measure/experiment.h"
#include "measure/runner.h"

#define ALPHA 0.05 // for all of one command's verdicts together

// The least that times differ by from the alignment of code alone. It is assumed where the layouts
// are only copies of one link, and so cannot show it.
#define ASSUMED_VARIANCE 0.02

enum {
    DEFAULT_LAYOUTS = 4,
    MOST_LAYOUTS = 32,
};

// Something that a verdict is about.
struct criterion {
    enum metric metric;
    bool is_cold;
    bool only_vetoes; // to be better in it is no reason to win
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

#define NOT_TIMED SIZE_MAX

struct judged_side {
    char *label, *name, *command;
    size_t reference;
    struct error *failure; // how it departs from the original, or NULL
    size_t series;         // its place in the experiments, or NOT_TIMED
};

// A zeroed struct is ready for judge(), and needs its cleanup either way.
struct judgement {
    struct judged_side *sides;  // array, in step with the plan's
    struct criterion *criteria; // array: those that could be measured
    size_t layouts, verdict_count;
    struct experiment warm, cold, memory; // each has no rounds if it was left out
    char printed_unit[sizeof((struct reading){0}).unit];

    // Caveats. Any may be NULL.
    struct error *cold_obstacle; // why there are no cold runs
    char **stayed_warm;          // array: the files that did not leave memory, or not all of them
    bool files_are_unknown;      // for lack of ptrace, but for the programs that the commands name
    char *noise;                 // in what way the machine was noisy
    char *shortfall;             // how the timed runs did far less than the first
};

MUST_USE struct error *judge(const struct judge_plan *plan, struct judgement *out);
void judgement_cleanup(struct judgement *judgement);
void judgements_cleanup(struct judgement **array);

// How often each command of a side has to run for any verdict to be possible.
double judge_least_passes(const struct judge_plan *plan);

// The experiment that has a metric, or NULL if it was not measured.
const struct experiment *judgement_experiment(const struct judgement *judgement,
                                              struct criterion criterion);
// An array with a value for each round; NULL if there are none.
const double *judgement_runs(const struct judgement *judgement, size_t side,
                             struct criterion criterion);
// Its ratio is NAN if either side was not measured.
struct contrast judgement_contrast(const struct judgement *judgement, size_t side, size_t reference,
                                   struct criterion criterion);
// The figure to show beside a ratio. For the first side it is the median, and for any other it is
// its reference's times its ratio: two medians can point one way while the pairs point the other.
double judgement_typical(const struct judgement *judgement, size_t side,
                         struct criterion criterion);
// NAN without counters.
double judgement_branch_miss_rate(const struct judgement *judgement, size_t side, bool is_cold);
bool judgement_decides_by(const struct judgement *judgement, struct criterion criterion);
