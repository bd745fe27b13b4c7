// decision.h: from the verdicts on a candidate to whether it should be kept.
//
// It should if it is proven better in one criterion and proven worse in none. A difference within
// layout variance neither wins nor vetoes. Where another try could well end otherwise, the answer
// is not "no" but "too close to call".
#pragma once

#include "measure/judgement.h"

enum decision_outcome {
    OUTCOME_BETTER,
    OUTCOME_MISBEHAVES,
    OUTCOME_WORSE,
    OUTCOME_NO_GAIN,
    OUTCOME_TOO_CLOSE,
    OUTCOME_TOO_FEW_RUNS,
};

struct decision {
    enum decision_outcome outcome;
    // What it rests on, unless it is OUTCOME_NO_GAIN.
    const struct judgement *judgement;
    struct criterion criterion;
    struct contrast contrast;
};

// Over `count` judgements of the same sides on different work.
struct decision decide(const struct judgement *judgements, size_t count, size_t side,
                       size_t reference);
// Why that side is not kept, as a clause. The caller frees it.
char *decision_reason(const struct decision *decision, size_t side);

// The geometric mean of its ratios to the first side in the main metric. Lower is better.
double decision_mean_cost(const struct judgement *judgements, size_t count, size_t side);

// For an array of judgements of two sides. What is proven of the second, as in "24.2% less memory
// and 3.1% more time when warm", by the first judgement that proves anything. The caller frees it.
char *judgements_differences(const struct judgement *judgements);
// In bytes of peak RSS, on average; 0 if that was not measured.
double judgements_memory_saved(const struct judgement *judgements);
// "24.2% less memory", or NULL unless a difference is proven. The caller frees it.
char *judgement_difference(const struct judgement *judgement, struct criterion criterion);

const char *criterion_label(struct criterion criterion); // "Cold time"
