// experiment.h: rounds of runs in random order, until the answer is clear or time is up.
//
// Side 0 is the baseline. An experiment knows nothing of processes, so it can be simulated.
#pragma once

#include "base/error.h"
#include "measure/metric.h"
#include "measure/statistics.h"

#include <stdint.h>

struct experiment_rules {
    double alpha;  // for each single estimate
    double margin; // a fraction
    uint64_t seed;
    double deadline;
    bool finish_least_pairs; // even past the deadline
    size_t most_rounds;      // 0 for no limit
    bool decides[METRIC_COUNT];
    bool higher_is_better;    // of the printed number
    const size_t *references; // for each side, the one that it is judged against; NULL for side 0
};

struct side {
    double *values[METRIC_COUNT]; // arrays, one value a round; empty for a metric that is unknown
};

struct experiment {
    struct experiment_rules rules;
    struct side *sides; // array
    size_t rounds;
};

typedef struct error *sampler(void *context, size_t side, struct sample *out);

MUST_USE struct error *experiment_run(struct experiment *experiment, size_t side_count,
                                      sampler *take_sample, void *context);
// A side over its reference. The verdict `faster` means better, whichever way the metric runs.
struct estimate experiment_estimate(const struct experiment *experiment, size_t side,
                                    enum metric metric);
struct estimate experiment_estimate_over(const struct experiment *experiment, size_t side,
                                         size_t reference, enum metric metric);
void experiment_cleanup(struct experiment *experiment);
