#include "cli/compare_output.h"

#include "base/array.h"
#include "base/terminal.h"
#include "measure/machine.h"

#include <math.h>

static bool is_measured(const struct experiment *experiment, enum metric metric)
{
    EACH (side, experiment->sides)
        if (arrlenu(side->values[metric]) != experiment->rounds)
            return false;
    return true;
}

static struct summary summary_of(const struct experiment *experiment, size_t side,
                                 enum metric metric)
{
    return summarize(experiment->sides[side].values[metric]);
}

static void print_metrics(const struct experiment *experiment, size_t side, enum format format)
{
    CLEANUP(table) struct table table = {0};
    table_column(&table, "Median", false);
    table_column(&table, "A", true);
    table_column(&table, (char[]){(char)('A' + side), '\0'}, true);
    table_column(&table, "Ratio", true);
    table_column(&table, "95% interval", true);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!is_measured(experiment, metric))
            continue;
        struct summary a = summary_of(experiment, 0, metric),
                       b = summary_of(experiment, side, metric);
        struct estimate estimate = experiment_estimate(experiment, side, metric);
        if (a.median == 0)
            estimate = (struct estimate){.ratio = NAN, .high = INFINITY};
        table_text(&table, "%s", metrics[metric].label);
        table_text(&table, "%s", metric_text(metric, a.median).text);
        table_text(&table, "%s", metric_text(metric, b.median).text);
        table_estimate(&table, &estimate);
        // A median hides a slowdown that hits few runs.
        const struct {
            const char *label;
            double a, b;
        } others[] = {{"  mean", a.mean, b.mean}, {"  95th percentile", a.p95, b.p95}};
        for (size_t i = 0; metric == METRIC_WALL_TIME && i < COUNT_OF(others); i++) {
            table_text(&table, "%s", others[i].label);
            table_text(&table, "%s", text_seconds(others[i].a).text);
            table_text(&table, "%s", text_seconds(others[i].b).text);
            table_estimate(&table, &(struct estimate){others[i].b / others[i].a, 0, INFINITY});
        }
    }
    table_print(&table, format, stdout);
}

static void print_verdict(const struct experiment *experiment, size_t side, enum metric metric,
                          enum format format)
{
    struct estimate result = experiment_estimate(experiment, side, metric);
    bool is_time = metric == METRIC_WALL_TIME;
    const char *what = is_time ? "time" : "number";
    static const enum style styles[] = {[VERDICT_UNDECIDED] = STYLE_WARNING,
                                        [VERDICT_FASTER] = STYLE_GOOD,
                                        [VERDICT_SLOWER] = STYLE_BAD,
                                        [VERDICT_EQUIVALENT] = STYLE_BOLD};
    bool styled = format == FORMAT_TEXT;
    printf("\n%c is %s%s%s: ", (char)('A' + side),
           styled ? terminal_style(stdout, styles[result.verdict]) : "**",
           verdict_name(result.verdict), styled ? terminal_style(stdout, STYLE_PLAIN) : "**");
    if (result.verdict == VERDICT_EQUIVALENT)
        printf("within %g%% of A's %s.\n\n", 100 * experiment->rules.margin, what);
    else if (result.verdict != VERDICT_UNDECIDED)
        printf("it %s %.3f of A's %s.\n\n", is_time ? "takes" : "prints", result.ratio, what);
    else if (isfinite(result.high))
        printf("any difference is lost in the noise. Raise --budget or --margin.\n\n");
    else
        printf("a verdict takes at least %zu rounds. Raise --budget.\n\n",
               least_pairs(experiment->rules.alpha));
}

static void print_for_people(const struct comparison_plan *plan,
                             const struct experiment *experiment, enum format format)
{
    for (size_t side = 0; side < arrlenu(plan->commands); side++)
        print_line(format, "%c: %s", (char)('A' + side), plan->commands[side]);
    fputs(format == FORMAT_TEXT ? "\n" : "", stdout);
    for (size_t side = 1; side < arrlenu(plan->commands); side++) {
        print_metrics(experiment, side, format);
        print_verdict(experiment, side, deciding_metric(plan->run_rules), format);
    }
    AUTO_FREE char *machine = machine_text(plan->is_cold);
    print_line(format, "%zu %s round%s on %s.", experiment->rounds, plan->is_cold ? "cold" : "warm",
               plural(experiment->rounds), machine);
}

static void print_rows(const struct comparison_plan *plan, const struct experiment *experiment,
                       enum format format)
{
    CLEANUP(table) struct table table = {0};
    static const char *const names[] = {"command", "verdict", "ratio", "low", "high", "rounds"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_column(&table, names[i], i >= 2);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        table_column(&table, metrics[metric].key, true);
    table_column(&table, "cpu", false);
    table_column(&table, "kernel", false);

    struct machine machine = machine_describe();
    for (size_t side = 0; side < arrlenu(plan->commands); side++) {
        struct estimate result =
            experiment_estimate(experiment, side, deciding_metric(plan->run_rules));
        table_text(&table, "%s", plan->commands[side]);
        table_text(&table, "%s", side ? verdict_name(result.verdict) : "baseline");
        table_number(&table, result.ratio);
        table_number(&table, result.low);
        table_number(&table, result.high);
        table_integer(&table, experiment->rounds);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            table_number(&table, summary_of(experiment, side, metric).median);
        table_text(&table, "%s", machine.cpu);
        table_text(&table, "%s", machine.kernel);
    }
    table_print(&table, format, stdout);
}

static json_t *json_side(const struct comparison_plan *plan, const struct experiment *experiment,
                         size_t side)
{
    json_t *object = json_pack("{s:o}", "command", json_text(plan->commands[side]));
    if (side > 0) {
        struct estimate result =
            experiment_estimate(experiment, side, deciding_metric(plan->run_rules));
        json_object_set_new(object, "verdict", json_string(verdict_name(result.verdict)));
        json_add_estimate(object, result);
    }
    json_t *all = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!is_measured(experiment, metric))
            continue;
        struct summary summary = summary_of(experiment, side, metric);
        json_t *one = json_pack("{s:f, s:f, s:f}", "median", summary.median, "mean", summary.mean,
                                "p95", summary.p95);
        if (side > 0)
            json_add_estimate(one, experiment_estimate(experiment, side, metric));
        json_object_set_new(one, "runs", json_runs(experiment->sides[side].values[metric]));
        json_object_set_new(all, metrics[metric].key, one);
    }
    json_object_set_new(object, "metrics", all);
    return object;
}

json_t *compare_json(const struct comparison_plan *plan, const struct comparison *comparison)
{
    const struct experiment *experiment = &comparison->experiment;
    json_t *results = json_array(), *stayed_warm = json_array();
    for (size_t side = 1; side < arrlenu(plan->commands); side++)
        json_array_append_new(results, json_side(plan, experiment, side));
    EACH (file, comparison->stayed_warm)
        json_array_append_new(stayed_warm, json_text(*file));

    return json_pack("{s:o, s:o, s:b, s:I, s:f, s:I, s:o, s:s?, s:s, s:b, s:o}", "results", results,
                     "baseline", json_side(plan, experiment, 0), "cold", plan->is_cold, "rounds",
                     (json_int_t)experiment->rounds, "margin", experiment->rules.margin, "seed",
                     (json_int_t)experiment->rules.seed, "stayed_warm", stayed_warm, "noise",
                     comparison->noise, "metric", metrics[deciding_metric(plan->run_rules)].key,
                     "higher_is_better", experiment->rules.higher_is_better, "machine",
                     json_machine());
}

void compare_print(const struct comparison_plan *plan, const struct comparison *comparison,
                   enum format format)
{
    if (format == FORMAT_JSON)
        json_print(compare_json(plan, comparison), stdout);
    else if (format_is_for_people(format))
        print_for_people(plan, &comparison->experiment, format);
    else
        print_rows(plan, &comparison->experiment, format);
}
