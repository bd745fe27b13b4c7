#include "measure/results.h"

#include "base/array.h"
#include "measure/machine.h"

#define SET(object, key, value) json_object_set_new(object, key, value)

void results_add_estimate(json_t *object, struct estimate estimate)
{
    SET(object, "ratio", json_finite(estimate.ratio));
    SET(object, "low", json_finite(estimate.low));
    SET(object, "high", json_finite(estimate.high));
}

static const char *verdict_of(const struct judgement *judgement, size_t side,
                              const struct contrast *contrast)
{
    const struct judged_side *judged = &judgement->sides[side];
    if (judged->series == NOT_TIMED)
        return judged->failure ? "failed" : "unavailable";
    return side == 0 ? "baseline" : verdict_name(contrast->estimate.verdict);
}

// Only what decides has a verdict, since only that has its share of the risk.
static json_t *json_metric(const struct judgement *judgement, size_t side,
                           struct criterion criterion)
{
    const double *values = judgement_runs(judgement, side, criterion);
    struct summary summary = summarize(values);
    struct contrast contrast =
        judgement_contrast(judgement, side, judgement->sides[side].reference, criterion);
    json_t *object = json_object(), *runs = json_array();
    if (judgement_decides_by(judgement, criterion))
        SET(object, "verdict", json_string(verdict_of(judgement, side, &contrast)));
    results_add_estimate(object, contrast.estimate);
    SET(object, "luck_low", json_finite(contrast.variance.low));
    SET(object, "luck_high", json_finite(contrast.variance.high));
    SET(object, "within_luck", json_boolean(contrast.is_within_variance));
    SET(object, "typical", json_finite(judgement_typical(judgement, side, criterion)));
    SET(object, "median", json_finite(summary.median));
    SET(object, "mean", json_finite(summary.mean));
    SET(object, "p95", json_finite(summary.p95));
    EACH (value, values)
        json_array_append_new(runs, json_finite(*value));
    SET(object, "runs", runs);
    return object;
}

// The figures of `main`, and under `metrics` all that were measured as warm or as cold as it is.
static json_t *json_figures(const struct judgement *judgement, size_t side, struct criterion main)
{
    json_t *object = json_metric(judgement, side, main), *all = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct criterion criterion = {metric, main.is_cold};
        if (judgement_runs(judgement, side, criterion))
            SET(all, all_metrics[metric].key, json_metric(judgement, side, criterion));
    }
    SET(object, "branch_miss_rate",
        json_finite(judgement_branch_miss_rate(judgement, side, main.is_cold)));
    const struct experiment *experiment = judgement_experiment(judgement, main);
    SET(object, "rounds", json_integer(experiment ? (json_int_t)experiment->rounds : 0));
    SET(object, "metrics", all);
    return object;
}

static json_t *json_side(const struct judgement *judgement, size_t test, size_t side)
{
    const struct judged_side *judged = &judgement->sides[side];
    json_t *object =
        json_pack("{s:o, s:o, s:o, s:I}", "label", json_text(judged->label), "name",
                  json_text(judged->name), "command", json_text(judged->command), "test", test);
    const struct criterion *main = judgement->criteria;
    json_auto_t *figures = json_figures(judgement, side, *main);
    json_object_update(object, figures);
    EACH (criterion, judgement->criteria)
        if (criterion->is_cold && !main->is_cold && !json_object_get(object, "from_cold"))
            SET(object, "from_cold", json_figures(judgement, side, *criterion));
    SET(object, "reason", json_text(judged->failure ? judged->failure->message : NULL));
    return object;
}

static json_t *json_machine(void)
{
    struct machine machine = machine_describe();
    return json_pack("{s:o, s:i, s:o, s:o}", "cpu", json_text(machine.cpu), "cpus",
                     machine.cpu_count, "kernel", json_text(machine.kernel), "readahead_kib",
                     machine.readahead_kib < 0 ? json_null() : json_integer(machine.readahead_kib));
}

static void add_method(json_t *root, const struct judgement *judgement)
{
    const struct criterion *main = judgement->criteria;
    const struct experiment *experiment = judgement_experiment(judgement, *main);
    SET(root, "metric", json_string(all_metrics[main->metric].key));
    SET(root, "unit", json_text(*judgement->printed_unit ? judgement->printed_unit : NULL));
    SET(root, "higher_is_better", json_boolean(experiment->rules.higher_is_better));
    SET(root, "cold", json_boolean(main->is_cold));
    SET(root, "rounds", json_integer((json_int_t)experiment->rounds));
    SET(root, "layouts", json_integer((json_int_t)judgement->layouts));
    SET(root, "comparisons", json_integer((json_int_t)judgement->verdict_count));
    SET(root, "margin", json_real(experiment->rules.margin));
    SET(root, "seed", json_integer((json_int_t)experiment->rules.seed));
}

json_t *results_json(const struct judgement *judgements, size_t count, size_t first_side)
{
    json_t *root = json_object(), *results = json_array(), *baselines = json_array();
    AUTO_STRINGS char **stayed_warm = NULL;
    const char *noise = NULL;
    bool files_unknown = false, cold_impossible = false, did_less = false;
    for (size_t test = 0; test < count; test++) {
        const struct judgement *judgement = &judgements[test];
        json_array_append_new(baselines, json_side(judgement, test, 0));
        for (size_t side = first_side; side < arrlenu(judgement->sides); side++)
            json_array_append_new(results, json_side(judgement, test, side));
        EACH (file, judgement->stayed_warm)
            strings_add_once(&stayed_warm, *file);
        noise = noise ?: judgement->noise;
        files_unknown |= judgement->files_are_unknown && judgement->cold.rounds;
        cold_impossible |= judgement->cold_obstacle != NULL;
        did_less |= judgement->shortfall != NULL;
    }
    SET(root, "results", results);
    json_object_set(root, "baseline", count ? json_array_get(baselines, 0) : json_null());
    json_array_remove(baselines, 0);
    SET(root, "later_baselines", baselines);
    if (count)
        add_method(root, judgements);
    SET(root, "stayed_warm", json_texts(stayed_warm));
    SET(root, "files_unknown", json_boolean(files_unknown));
    SET(root, "cold_impossible", json_boolean(cold_impossible));
    SET(root, "did_less", json_boolean(did_less));
    SET(root, "noise", json_text(noise));
    SET(root, "machine", json_machine());
    return root;
}
