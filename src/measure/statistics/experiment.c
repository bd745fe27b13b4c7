#include "measure/statistics/experiment.h"

#include "base/array.h"
#include "base/random.h"

#include <math.h>

enum {
    // The first interval that decides is as wide as the data. A few more make it worth quoting.
    ROUNDS_FOR_A_FIGURE = 30,
};

static bool depends_on_alignment(enum metric metric)
{
    return all_metrics[metric].unit == IN_SECONDS || all_metrics[metric].unit == IN_PRINTED_UNIT;
}

double experiment_tolerance(const struct experiment *experiment, enum metric metric)
{
    const struct experiment_rules *rules = &experiment->rules;
    return fmax(rules->margin, depends_on_alignment(metric) ? rules->least_variance : 0);
}

struct contrast experiment_contrast(const struct experiment *experiment, size_t side,
                                    size_t reference, enum metric metric)
{
    const struct experiment_rules *rules = &experiment->rules;
    const double *a = experiment->sides[reference].values[metric],
                 *b = experiment->sides[side].values[metric];
    if (arrlenu(a) != experiment->rounds || arrlenu(b) != experiment->rounds)
        a = NULL;
    struct estimate estimate = estimate_ratio(a, b, rules->alpha, rules->margin);
    bool differs = estimate.verdict == VERDICT_FASTER || estimate.verdict == VERDICT_SLOWER;
    if (differs && metric == METRIC_PRINTED && rules->higher_is_better)
        estimate.verdict = estimate.verdict == VERDICT_FASTER ? VERDICT_SLOWER : VERDICT_FASTER;

    struct ratio_range variance = layout_variance((struct layout_series){reference, a},
                                                  (struct layout_series){side, b}, rules->layouts);
    if (rules->least_variance > 0 && depends_on_alignment(metric) && side != reference) {
        variance.low = fmin(variance.low, estimate.ratio / (1 + rules->least_variance));
        variance.high = fmax(variance.high, estimate.ratio * (1 + rules->least_variance));
    }
    return (struct contrast){estimate, variance,
                             differs && variance.low <= 1 && variance.high >= 1};
}

// The range of layout variance starts wide with noise, and narrows as each layout gets its rounds.
static bool contrast_is_settled(const struct experiment *experiment, size_t side,
                                enum metric metric)
{
    const struct experiment_rules *rules = &experiment->rules;
    struct contrast contrast = experiment_contrast(
        experiment, side, rules->references ? rules->references[side] : 0, metric);
    double tolerance = experiment_tolerance(experiment, metric);
    if (contrast.estimate.low >= 1 - tolerance && contrast.estimate.high <= 1 + tolerance)
        return true;
    return contrast.estimate.verdict != VERDICT_UNDECIDED &&
           experiment->rounds >=
               ROUNDS_FOR_A_FIGURE * (contrast.is_within_variance ? MAX(rules->layouts, 1) : 1);
}

static bool is_settled(const struct experiment *experiment)
{
    for (size_t side = 1; side < arrlenu(experiment->sides); side++)
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            if (experiment->rules.decides[metric] && !contrast_is_settled(experiment, side, metric))
                return false;
    return true;
}

static struct error *run_round(struct experiment *experiment, struct random *random,
                               sampler *take_sample, void *context)
{
    size_t count = arrlenu(experiment->sides);
    AUTO_FREE size_t *turns = must_calloc(count, sizeof *turns);
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        turns[i] = turns[other];
        turns[other] = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct sample sample;
        TRY(take_sample(context, turns[i], &sample));
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            if (!isnan(sample.values[metric]))
                arrput(experiment->sides[turns[i]].values[metric], sample.values[metric]);
    }
    experiment->rounds++;
    return NULL;
}

static bool has_time_for_round(const struct experiment *experiment, double start_time)
{
    const struct experiment_rules *rules = &experiment->rules;
    size_t rounds = experiment->rounds;
    if (rules->most_rounds && rounds >= rules->most_rounds)
        return false;
    if (rounds == 0)
        return true;
    double now = rules->now(), round_end = now + (now - start_time) / (double)rounds;
    return round_end <= rules->deadline ||
           (round_end <= rules->last_deadline && rounds < least_pairs(rules->alpha));
}

struct error *experiment_run(struct experiment *experiment, size_t side_count, sampler *take_sample,
                             void *context)
{
    for (size_t i = 0; i < side_count; i++)
        arrput(experiment->sides, (struct series){0});
    struct random random = {experiment->rules.seed};
    double start_time = experiment->rules.now();
    for (size_t next_look = 1; has_time_for_round(experiment, start_time);) {
        TRY(run_round(experiment, &random, take_sample, context));
        if (experiment->rounds < next_look)
            continue;
        if (is_settled(experiment))
            break;
        next_look = experiment->rounds + experiment->rounds / 32 + 1; // each look sorts it all
    }
    return NULL;
}

void experiment_cleanup(struct experiment *experiment)
{
    EACH (side, experiment->sides)
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            arrfree(side->values[metric]);
    arrfree(experiment->sides);
}
