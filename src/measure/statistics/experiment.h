// experiment.h: rounds of runs in random order, until the answer is clear or time is up.
//
// Side 0 is the baseline. An experiment knows nothing of processes, so it can be simulated.
#pragma once

#include "base/error.h"
#include "measure/statistics/layout_variance.h"
#include "measure/statistics/metric.h"
#include "measure/statistics/statistics.h"

#include <stdint.h>

struct experiment_rules {
    double alpha;  // for each single estimate
    double margin; // a fraction
    uint64_t seed;
    double (*now)(void); // the clock that the deadline is by
    double deadline;
    double last_deadline; // holds instead, if it is later, until a verdict is possible
    size_t most_rounds;   // 0 for no limit
    bool decides[METRIC_COUNT];
    bool higher_is_better;    // of the printed number
    const size_t *references; // for each side, the one that it is judged against; NULL for side 0
    size_t layouts;           // that each side's rounds take turns with; see layout_variance.h
    double least_variance;    // of times, for layouts that do not show all of it; a fraction
};

struct series {
    double *values[METRIC_COUNT]; // arrays, one value a round; empty for a metric that is unknown
};

struct experiment {
    struct experiment_rules rules;
    struct series *sides; // array
    size_t rounds;
};

typedef struct error *sampler(void *context, size_t side, struct sample *out);

MUST_USE struct error *experiment_run(struct experiment *experiment, size_t side_count,
                                      sampler *take_sample, void *context);

// One side over another.
struct contrast {
    struct estimate estimate; // its verdict `faster` means better, whichever way the metric runs
    struct ratio_range variance;
    bool is_within_variance; // a difference, but one that another layout could undo
};
struct contrast experiment_contrast(const struct experiment *experiment, size_t side,
                                    size_t reference, enum metric metric);
// How far from 1 a ratio has to be to count for anything, as a fraction.
double experiment_tolerance(const struct experiment *experiment, enum metric metric);
void experiment_cleanup(struct experiment *experiment);

// Beyond both chance and layout variance.
static inline bool contrast_proves(const struct contrast *contrast, enum verdict verdict)
{
    return contrast->estimate.verdict == verdict && !contrast->is_within_variance;
}
