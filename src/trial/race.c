// Checks that the variants behave, times them together, and picks the winner.
#include "base/array.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/machine.h"
#include "measure/page_cache.h"
#include "trial/technique.h"
#include "trial/variant.h"

struct race {
    struct trial *trial;
    struct variant **sides; // array
    struct random random;
};

static struct error *run_test(struct race *race, size_t test, bool checks_output,
                              struct sample *out)
{
    const struct trial_plan *asked = race->trial->plan;
    const struct behaviour *expected = &race->trial->behaviours[test];
    struct run_plan plan = {
        .command = asked->tests[test],
        .rules = asked->run_rules,
        .padding = 1 + random_below(&race->random, MOST_PADDING),
        .hashes_output = checks_output,
    };
    struct run_result result;
    TRY(run_prepare(plan.rules));
    TRY(run_command(&plan, &result));
    *out = result.sample;
    if (result.status != expected->status) {
        AUTO_FREE char *now = status_describe(result.status);
        AUTO_FREE char *usually = status_describe(expected->status);
        return error_new("`%s` %s, but with the ordinary build it %s", plan.command, now, usually);
    }
    if (checks_output && result.output_hash != expected->output_hash)
        return error_new("`%s` prints something else than with the ordinary build", plan.command);
    return NULL;
}

// Costs add up over the tests. Printed numbers may differ in kind, so they get a geometric mean.
static struct error *run_tests(struct race *race, const struct variant *variant, size_t layout,
                               bool checks_output, struct sample *out)
{
    TRY(variant_put_in_place(race->trial, variant, layout));
    size_t count = arrlenu(race->trial->plan->tests);
    *out = (struct sample){.values[METRIC_PRINTED] = 1};
    for (size_t test = 0; test < count; test++) {
        struct sample one;
        TRY(run_test(race, test, checks_output, &one));
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            if (metric == METRIC_PRINTED)
                out->values[metric] *= pow(one.values[metric], 1 / (double)count);
            else
                out->values[metric] += one.values[metric];
    }
    return NULL;
}

// This is also the warm-up. Every file is read in afresh, as one that a tool has just written is
// cached in other units.
static struct error *check_behaviour(struct race *race, const struct variant *variant)
{
    const struct trial *trial = race->trial;
    if (variant->baseline->state != VARIANT_READY)
        return error_new("it needs %s", variant->baseline->name);
    progress("checking %s %s", variant->toolchain->name, variant->name);
    for (size_t layout = 0; layout < trial->plan->layouts; layout++) {
        EACH (module, trial->modules) {
            AUTO_FREE char *path = variant_file(trial, variant, module, layout);
            page_cache_evict(path);
        }
        struct sample ignored;
        TRY(error_hint(run_tests(race, variant, layout, trial->plan->same_output, &ignored),
                       "look for undefined behaviour, or reset state between runs with --prepare"));
    }
    return NULL;
}

static struct error *take_sample(void *context, size_t side, struct sample *out)
{
    struct race *race = context;
    const struct variant *variant = race->sides[side];
    size_t round = race->trial->experiment.rounds;
    progress("timing %td variants: %zu round%s so far", arrlen(race->sides), round, plural(round));
    TRY(run_tests(race, variant, layout_in_round(side, round, race->trial->plan->layouts), false,
                  out),
        "%s %s", variant->toolchain->name, variant->name);
    return NULL;
}

static const struct variant *reference_of(const struct trial *trial, const struct variant *variant)
{
    return variant->baseline == variant ? trial->variants : variant->baseline;
}

// Every verdict that can be shown or acted on has its share of the risk of a false one.
static size_t count_comparisons(const struct race *race)
{
    const struct trial *trial = race->trial;
    size_t count = 0;
    for (size_t side = 1; side < arrlenu(race->sides); side++) {
        const struct variant *variant = race->sides[side];
        const struct technique *technique = variant->technique;
        count++;
        count += reference_of(trial, variant) != trial->variants && !technique->is_never_shipped;
        count +=
            technique->twin && variant_is_raced(variant_relative(trial, variant, technique->twin));
    }
    return count;
}

static struct error *time_all(struct race *race)
{
    struct trial *trial = race->trial;
    AUTO_ARRAY size_t *references = NULL;
    EACH (variant, race->sides)
        arrput(references, reference_of(trial, *variant)->side);
    trial->comparison_count = count_comparisons(race);

    struct experiment_rules *rules = &trial->experiment.rules;
    *rules = trial->plan->rules;
    rules->alpha /= (double)MAX(trial->comparison_count, 1);
    rules->deadline = deadline_after(trial->plan->budget);
    rules->decides[trial->plan->metric] = true;
    rules->references = references;
    struct machine_load before = machine_load_now();
    struct error *err = experiment_run(&trial->experiment, arrlenu(race->sides), take_sample, race);
    struct machine_load after = machine_load_now();
    rules->references = NULL;
    trial->noise = machine_noise(&before, &after);
    progress_done();
    return err;
}

static struct series series_of(const struct trial *trial, const struct variant *variant)
{
    return (struct series){variant->side,
                           trial->experiment.sides[variant->side].values[trial->plan->metric]};
}

static struct contrast contrast_of(const struct trial *trial, const struct variant *variant,
                                   const struct variant *reference)
{
    const struct experiment *experiment = &trial->experiment;
    enum metric metric = trial->plan->metric;
    struct contrast contrast = {
        experiment_estimate_over(experiment, variant->side, reference->side, metric),
        luck_between(series_of(trial, reference), series_of(trial, variant), trial->plan->layouts),
    };
    enum verdict verdict = contrast.estimate.verdict;
    contrast.is_luck = (verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER) &&
                       luck_could_explain(contrast.luck);
    return contrast;
}

static void judge(const struct trial *trial, struct variant *variant)
{
    double *const *values = trial->experiment.sides[variant->side].values;
    variant->median = summarize(values[trial->plan->metric]).median;
    variant->branch_miss_rate =
        summarize(values[METRIC_BRANCH_MISSES]).median / summarize(values[METRIC_BRANCHES]).median;
    variant->over_baseline = contrast_of(trial, variant, reference_of(trial, variant));
    variant->over_first = contrast_of(trial, variant, trial->variants);
}

// Infinite for a variant that is not to be recommended.
static double cost_of(const struct trial *trial, const struct variant *variant)
{
    const struct contrast *overall = &variant->over_first, *own = &variant->over_baseline;
    bool is_proven = overall->estimate.verdict == VERDICT_FASTER && !overall->is_luck &&
                     own->estimate.verdict == VERDICT_FASTER && !own->is_luck;
    if (!is_proven || variant->technique->is_never_shipped)
        return INFINITY;
    return trial->plan->rules.higher_is_better ? 1 / overall->estimate.ratio
                                               : overall->estimate.ratio;
}

// The simplest of those within the margin of the best.
static const struct variant *choose(const struct race *race)
{
    double best = INFINITY;
    EACH (variant, race->sides)
        best = fmin(best, cost_of(race->trial, *variant));
    EACH (variant, race->sides)
        if (isfinite(best) &&
            cost_of(race->trial, *variant) <= best * (1 + race->trial->plan->rules.margin))
            return *variant;
    return NULL;
}

static void race_cleanup(struct race *race)
{
    arrfree(race->sides);
}

struct error *race_run(struct trial *trial)
{
    CLEANUP(race) struct race race = {trial, .random = {~trial->plan->rules.seed}};
    EACH (variant, trial->variants) {
        if (variant_is_raced(variant))
            TRY(variant_give_up(trial, variant, check_behaviour(&race, variant)));
        if (variant_is_raced(variant)) {
            variant->side = arrlenu(race.sides);
            arrput(race.sides, variant);
        }
    }
    TRY(time_all(&race));
    EACH (variant, race.sides)
        judge(trial, *variant);
    trial->recommended = choose(&race);
    return NULL;
}
