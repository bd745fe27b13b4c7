#include "measure/judgement.h"

#include "base/array.h"

#include <math.h>

void judgement_cleanup(struct judgement *judgement)
{
    EACH (side, judgement->sides) {
        free(side->label);
        free(side->name);
        free(side->command);
        error_free(side->failure);
    }
    arrfree(judgement->sides);
    arrfree(judgement->criteria);
    experiment_cleanup(&judgement->warm);
    experiment_cleanup(&judgement->cold);
    experiment_cleanup(&judgement->memory);
    error_free(judgement->cold_obstacle);
    strings_cleanup(&judgement->stayed_warm);
    free(judgement->noise);
    free(judgement->shortfall);
}

void judgements_cleanup(struct judgement **array)
{
    EACH (judgement, *array)
        judgement_cleanup(judgement);
    arrfree(*array);
}

const struct experiment *judgement_experiment(const struct judgement *judgement,
                                              struct criterion criterion)
{
    const struct experiment *experiment = criterion.is_cold ? &judgement->cold : &judgement->warm;
    if (criterion.metric == METRIC_PEAK_RSS && judgement->memory.rounds)
        experiment = &judgement->memory;
    bool is_whole = experiment->rounds > 0;
    EACH (side, experiment->sides)
        is_whole &= arrlenu(side->values[criterion.metric]) == experiment->rounds;
    return is_whole ? experiment : NULL;
}

const double *judgement_runs(const struct judgement *judgement, size_t side,
                             struct criterion criterion)
{
    const struct experiment *experiment = judgement_experiment(judgement, criterion);
    size_t series = judgement->sides[side].series;
    return experiment && series != NOT_TIMED ? experiment->sides[series].values[criterion.metric]
                                             : NULL;
}

struct contrast judgement_contrast(const struct judgement *judgement, size_t side, size_t reference,
                                   struct criterion criterion)
{
    if (!judgement_runs(judgement, side, criterion) ||
        !judgement_runs(judgement, reference, criterion))
        return (struct contrast){{NAN, NAN, NAN}, {NAN, NAN}};
    return experiment_contrast(judgement_experiment(judgement, criterion),
                               judgement->sides[side].series, judgement->sides[reference].series,
                               criterion.metric);
}

double judgement_typical(const struct judgement *judgement, size_t side, struct criterion criterion)
{
    size_t reference = judgement->sides[side].reference;
    double before = side ? judgement_typical(judgement, reference, criterion) : 0;
    double ratio = judgement_contrast(judgement, side, reference, criterion).estimate.ratio;
    return before > 0 && !isnan(ratio)
               ? before * ratio
               : summarize(judgement_runs(judgement, side, criterion)).median;
}

double judgement_branch_miss_rate(const struct judgement *judgement, size_t side, bool is_cold)
{
    struct criterion misses = {METRIC_BRANCH_MISSES, is_cold}, all = {METRIC_BRANCHES, is_cold};
    return summarize(judgement_runs(judgement, side, misses)).median /
           summarize(judgement_runs(judgement, side, all)).median;
}

bool judgement_decides_by(const struct judgement *judgement, struct criterion criterion)
{
    EACH (own, judgement->criteria)
        if (own->metric == criterion.metric && own->is_cold == criterion.is_cold)
            return true;
    return false;
}
