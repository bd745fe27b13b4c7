// Brings the variants before the judge together, and picks the winner.
#include "base/array.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/decision.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

#include <math.h>

static struct error *put_in_place(void *context, size_t side, size_t layout)
{
    const struct trial *trial = context;
    return variant_put_in_place(trial, trial->sides[side], layout);
}

static const struct variant *reference_of(const struct trial *trial, const struct variant *variant)
{
    return variant->baseline == variant ? trial->variants : variant->baseline;
}

struct contrast variant_over(const struct trial *trial, const struct variant *variant,
                             const struct variant *other)
{
    return judgement_contrast(&trial->judgement, variant->side, other->side,
                              *trial->judgement.criteria);
}

struct contrast variant_over_baseline(const struct trial *trial, const struct variant *variant)
{
    return variant_over(trial, variant, reference_of(trial, variant));
}

// Every verdict that can be shown or acted on has its share of the risk of a false one.
static size_t count_comparisons(const struct trial *trial)
{
    size_t count = 0;
    EACH (variant, trial->variants) {
        const struct trial_technique *technique = variant->technique;
        if (variant == trial->variants || !variant_is_timed(variant))
            continue;
        count++;
        count += reference_of(trial, variant) != trial->variants && !technique->is_never_shipped;
        count += technique->unspeculated &&
                 variant_is_timed(variant_relative(trial, variant, technique->unspeculated));
    }
    return count;
}

static struct error *judge_all(struct trial *trial)
{
    const struct trial_plan *asked = trial->plan;
    AUTO_STRINGS char **labels = NULL;
    AUTO_ARRAY struct side_plan *sides = NULL;
    EACH (held, trial->sides) {
        const struct variant *variant = *held;
        arrput(labels, text_format("%s %s", variant->toolchain->name, variant->name));
        arrput(sides, ((struct side_plan){arrlast(labels), asked->name, asked->tests,
                                          reference_of(trial, variant)->side,
                                          .is_absent = !variant_is_timed(variant)}));
    }
    AUTO_ARRAY char **modules = NULL;
    EACH (module, trial->modules)
        arrput(modules, module->path);
    CLEANUP(process_runner)
    struct process_runner processes = {
        .rules = asked->run_rules, .subjects = modules, put_in_place, trial};
    struct judge_plan plan = {
        .runner = process_runner_open(&processes),
        .rules = asked->rules,
        .sides = sides,
        .criteria = asked->criteria,
        .modules = modules,
        .holds_behaviour = true,
        .layouts = asked->layouts,
        .comparisons = count_comparisons(trial),
        .seconds = asked->budget,
        .show_progress = progress_of_rounds,
    };
    say("checking and timing the variants");
    struct error *err = judge(&plan, &trial->judgement);
    progress_done();
    return err;
}

static bool beats(const struct trial *trial, const struct variant *variant,
                  const struct variant *other)
{
    return decide(&trial->judgement, 1, variant->side, other->side).outcome == OUTCOME_BETTER;
}

// Infinite for a variant that is not to be recommended.
static double cost_of(const struct trial *trial, const struct variant *variant)
{
    bool is_proven = variant_is_timed(variant) && beats(trial, variant, trial->variants) &&
                     beats(trial, variant, reference_of(trial, variant));
    return is_proven && !variant->technique->is_never_shipped
               ? decision_mean_cost(&trial->judgement, 1, variant->side)
               : INFINITY;
}

// The simplest of those within the margin of the best.
static const struct variant *choose(const struct trial *trial)
{
    double best = INFINITY;
    EACH (variant, trial->variants)
        best = fmin(best, cost_of(trial, variant));
    EACH (variant, trial->variants)
        if (isfinite(best) && cost_of(trial, variant) <= best * (1 + trial->plan->rules->margin))
            return variant;
    return NULL;
}

struct error *benchmark_run(struct trial *trial)
{
    EACH (variant, trial->variants) {
        if (variant->is_wanted) {
            variant->side = arrlenu(trial->sides);
            arrput(trial->sides, variant);
        }
    }
    TRY(judge_all(trial));
    EACH (variant, trial->sides) {
        const struct error *failure = trial->judgement.sides[(*variant)->side].failure;
        if (failure)
            TRY(variant_give_up(trial, *variant,
                                error_hint(error_new("%s", failure->message),
                                           "look for undefined behaviour, reset state between runs "
                                           "with --prepare, or leave out what may differ with "
                                           "--ignore")));
    }
    trial->recommended = choose(trial);
    return NULL;
}
