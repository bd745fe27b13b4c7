// comparison.h: an experiment on real commands, warm or cold.
#pragma once

#include "measure/experiment.h"
#include "measure/run.h"

struct comparison_plan {
    char *const *commands; // array, one for each side
    const struct run_rules *run_rules;
    struct experiment_rules rules;
    bool is_cold;
    const char *label; // for the progress line

    // If the sides differ in more than their commands: makes a side ready to run.
    struct error *(*switch_to)(void *context, size_t side);
    void *context;
};

struct comparison {
    struct experiment experiment;
    char **stayed_warm;  // array: files that a cold run could not evict, or not fully
    char *noise;         // in what way the machine was noisy, or NULL
    bool cannot_be_cold; // goes with the error that says so
};

// `out` starts zeroed, and needs its cleanup either way.
MUST_USE struct error *comparison_run(const struct comparison_plan *plan, struct comparison *out);
void comparison_cleanup(struct comparison *comparison);
