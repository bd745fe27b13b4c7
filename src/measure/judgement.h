// judgement.h: what the judge found of some sides, on one piece of work.
#pragma once

#include "measure/behaviour/reading.h"
#include "measure/statistics/experiment.h"

// Something that a verdict is about.
struct criterion {
    enum metric metric;
    bool is_cold;
    bool only_vetoes; // to be better in it is no reason to win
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
void judgement_cleanup(struct judgement *judgement);
void judgements_cleanup(struct judgement **array);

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
