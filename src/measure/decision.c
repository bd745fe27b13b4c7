#include "measure/decision.h"

#include "base/array.h"
#include "base/text.h"

#include <math.h>

// What one criterion says, the weightiest last.
enum finding {
    FOUND_NO_GAIN,
    FOUND_POSSIBLE_GAIN,
    FOUND_TOO_FEW_RUNS,
    FOUND_GAIN,
    FOUND_NARROW_LOSS,
    FOUND_LOSS,
};

// As if lower were always better.
static struct estimate as_cost(struct estimate estimate, const struct experiment *experiment,
                               enum metric metric)
{
    bool is_inverse = metric == METRIC_PRINTED && experiment->rules.higher_is_better;
    return is_inverse ? (struct estimate){1 / estimate.ratio, 1 / estimate.high, 1 / estimate.low}
                      : estimate;
}

static enum finding finding_of(const struct judgement *judgement, struct criterion criterion,
                               const struct contrast *contrast)
{
    const struct experiment *experiment = judgement_experiment(judgement, criterion);
    if (!experiment || !isfinite(contrast->estimate.high))
        return FOUND_TOO_FEW_RUNS;
    struct estimate cost = as_cost(contrast->estimate, experiment, criterion.metric);
    double tolerance = experiment_tolerance(experiment, criterion.metric);
    bool may_be_a_wobble = cost.low <= 1 + tolerance && cost.ratio <= 1 + 2 * tolerance;
    if (contrast_proves(contrast, VERDICT_SLOWER) && !may_be_a_wobble)
        return cost.low > 1 + 2 * tolerance ? FOUND_LOSS : FOUND_NARROW_LOSS;
    if (criterion.only_vetoes)
        return FOUND_NO_GAIN;
    if (contrast_proves(contrast, VERDICT_FASTER))
        return FOUND_GAIN;
    bool just_misses = cost.high < 1 && cost.ratio < 1 - tolerance / 2;
    return cost.low < 1 - tolerance || just_misses ? FOUND_POSSIBLE_GAIN : FOUND_NO_GAIN;
}

struct decision decide(const struct judgement *judgements, size_t count, size_t side,
                       size_t reference)
{
    static const enum decision_outcome outcomes[] = {
        [FOUND_NO_GAIN] = OUTCOME_NO_GAIN,           [FOUND_POSSIBLE_GAIN] = OUTCOME_TOO_CLOSE,
        [FOUND_TOO_FEW_RUNS] = OUTCOME_TOO_FEW_RUNS, [FOUND_GAIN] = OUTCOME_BETTER,
        [FOUND_NARROW_LOSS] = OUTCOME_TOO_CLOSE,     [FOUND_LOSS] = OUTCOME_WORSE,
    };
    struct decision decision = {OUTCOME_NO_GAIN, judgements};
    enum finding weightiest = FOUND_NO_GAIN;
    bool may_gain = false;
    for (const struct judgement *judgement = judgements; judgement < judgements + count;
         judgement++) {
        if (judgement->sides[side].failure)
            return (struct decision){OUTCOME_MISBEHAVES, judgement};
        EACH (criterion, judgement->criteria) {
            struct contrast contrast = judgement_contrast(judgement, side, reference, *criterion);
            enum finding finding = finding_of(judgement, *criterion, &contrast);
            may_gain |= finding == FOUND_POSSIBLE_GAIN || finding == FOUND_GAIN;
            if (finding > weightiest)
                decision = (struct decision){outcomes[finding], judgement, *criterion, contrast};
            weightiest = MAX(weightiest, finding);
        }
    }
    if (weightiest == FOUND_NARROW_LOSS && !may_gain) // without it, it would not be kept either
        decision.outcome = OUTCOME_WORSE;
    return decision;
}

double decision_mean_cost(const struct judgement *judgements, size_t count, size_t side)
{
    double logs = 0, terms = 0;
    for (const struct judgement *one = judgements; one < judgements + count; one++) {
        EACH (criterion, one->criteria) {
            if (criterion->metric != one->criteria->metric)
                continue;
            struct estimate estimate = judgement_contrast(one, side, 0, *criterion).estimate;
            logs += log(
                as_cost(estimate, judgement_experiment(one, *criterion), criterion->metric).ratio);
            terms++;
        }
    }
    return exp(logs / terms);
}

static const char *noun_of(struct criterion criterion)
{
    if (criterion.metric == METRIC_PEAK_RSS)
        return "memory";
    if (criterion.metric == METRIC_PRINTED)
        return criterion.is_cold ? "in its number from cold" : "in its number";
    return criterion.is_cold ? "time from cold" : "time when warm";
}

char *judgement_difference(const struct judgement *judgement, struct criterion criterion)
{
    struct contrast contrast = judgement_contrast(judgement, 1, 0, criterion);
    double ratio = contrast.estimate.ratio;
    if (!contrast_proves(&contrast, VERDICT_FASTER) && !contrast_proves(&contrast, VERDICT_SLOWER))
        return NULL;
    return text_format("%.1f%% %s %s", 100 * fabs(ratio - 1), ratio < 1 ? "less" : "more",
                       noun_of(criterion));
}

char *judgements_differences(const struct judgement *judgements)
{
    char *text = NULL;
    for (size_t i = 0; !text && i < arrlenu(judgements); i++) {
        EACH (criterion, judgements[i].criteria) {
            AUTO_FREE char *difference = judgement_difference(&judgements[i], *criterion);
            if (difference)
                text_append(&text, "%s%s", text ? " and " : "", difference);
        }
    }
    return text ?: must_strdup("no difference");
}

double judgements_memory_saved(const struct judgement *judgements)
{
    double bytes = 0;
    EACH (judgement, judgements)
        EACH (criterion, judgement->criteria)
            if (criterion->metric == METRIC_PEAK_RSS)
                bytes += judgement_typical(judgement, 0, *criterion) -
                         judgement_typical(judgement, 1, *criterion);
    return isfinite(bytes) && judgements ? bytes / (double)arrlen(judgements) : 0;
}

const char *criterion_label(struct criterion criterion)
{
    switch (criterion.metric) {
    case METRIC_WALL_TIME:
        return criterion.is_cold ? "Cold time" : "Warm time";
    case METRIC_PRINTED:
        return criterion.is_cold ? "Printed number, cold" : "Printed number";
    default:
        return all_metrics[criterion.metric].label;
    }
}

static char *why_too_close(const struct decision *decision)
{
    const struct contrast *contrast = &decision->contrast;
    const struct estimate *estimate = &contrast->estimate;
    AUTO_FREE char *figure = text_format("it is too close to call (%s: %.3f of what it was",
                                         criterion_label(decision->criterion), estimate->ratio);
    if (contrast->is_within_variance)
        return text_format("%s, but the luck of a layout spans %.3f to %.3f)", figure,
                           contrast->variance.low, contrast->variance.high);
    if (estimate->verdict == VERDICT_SLOWER)
        return text_format("%s, which is worse, though only just)", figure);
    if (estimate->verdict == VERDICT_EQUIVALENT)
        return text_format("%s, which is just within --margin)", figure);
    return text_format("%s, or anything from %.3f to %.3f); a larger --budget or a quieter machine "
                       "may settle it",
                       figure, estimate->low, estimate->high);
}

char *decision_reason(const struct decision *decision, size_t side)
{
    const struct judgement *judgement = decision->judgement;
    switch (decision->outcome) {
    case OUTCOME_MISBEHAVES:
        return must_strdup(judgement->sides[side].failure->message);
    case OUTCOME_WORSE:
        return text_format("it makes `%s` worse (%s: %.3f of what it was)",
                           judgement->sides[side].command, criterion_label(decision->criterion),
                           decision->contrast.estimate.ratio);
    case OUTCOME_TOO_CLOSE:
        return why_too_close(decision);
    case OUTCOME_TOO_FEW_RUNS:
        return must_strdup("it is too close to call from so few runs; raise --budget");
    default:
        return must_strdup("any gain is too small to count");
    }
}
