#include "cli/print/compare_text.h"

#include "base/array.h"
#include "base/terminal.h"

#include <math.h>

// A median hides a slowdown that hits few runs.
static void add_spread(struct table *table, const struct judgement *judgement, size_t side,
                       struct criterion time)
{
    struct summary a = summarize(judgement_runs(judgement, 0, time)),
                   b = summarize(judgement_runs(judgement, side, time));
    const struct {
        const char *label;
        double a, b;
    } rows[] = {{"  mean", a.mean, b.mean}, {"  95th percentile", a.p95, b.p95}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        table_string(table, rows[i].label);
        table_string(table, text_seconds(rows[i].a).text);
        table_string(table, text_seconds(rows[i].b).text);
        table_estimate(table, &(struct estimate){rows[i].b / rows[i].a, 0, INFINITY});
    }
}

static void print_metrics(const struct judgement *judgement, size_t side, bool is_cold,
                          enum format format)
{
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, is_cold ? "Cold" : "Warm");
    TABLE_NUMBERS(&table, judgement->sides[0].label, judgement->sides[side].label, "Ratio",
                  "95% interval");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct criterion criterion = {metric, is_cold};
        if (!judgement_experiment(judgement, criterion))
            continue;
        double a = judgement_typical(judgement, 0, criterion),
               b = judgement_typical(judgement, side, criterion);
        struct estimate estimate = judgement_contrast(judgement, side, 0, criterion).estimate;
        table_string(&table, all_metrics[metric].label);
        table_string(&table, metric_text(judgement, metric, a).text);
        table_string(&table, metric_text(judgement, metric, b).text);
        table_estimate(&table, a > 0 ? &estimate : &(struct estimate){NAN});
        if (metric == METRIC_WALL_TIME)
            add_spread(&table, judgement, side, criterion);
    }
    table_print(&table, format, stdout);
}

static void print_verdict(const struct judgement *judgement, size_t side,
                          struct criterion criterion, enum format format)
{
    static const enum style styles[] = {[VERDICT_UNDECIDED] = STYLE_WARNING,
                                        [VERDICT_FASTER] = STYLE_GOOD,
                                        [VERDICT_SLOWER] = STYLE_BAD,
                                        [VERDICT_EQUIVALENT] = STYLE_BOLD};
    const struct experiment_rules *rules = &judgement_experiment(judgement, criterion)->rules;
    struct contrast contrast = judgement_contrast(judgement, side, 0, criterion);
    const struct estimate *result = &contrast.estimate;
    bool is_printed = criterion.metric == METRIC_PRINTED, styled = format == FORMAT_TEXT;
    const char *what = is_printed                            ? "number"
                       : criterion.metric == METRIC_PEAK_RSS ? "memory"
                                                             : "time";
    AUTO_FREE char *verdict = verdict_text(&contrast, criterion.metric);
    enum style style = contrast.is_within_variance ? STYLE_WARNING : styles[result->verdict];
    printf("\n%s is %s%s%s: ", judgement->sides[side].label,
           styled ? terminal_style(stdout, style) : "**", verdict,
           styled ? terminal_style(stdout, STYLE_PLAIN) : "**");
    if (result->verdict == VERDICT_EQUIVALENT)
        printf("within %g%% of A's %s.", 100 * rules->margin, what);
    else if (result->verdict != VERDICT_UNDECIDED)
        printf("it %s %.3f of A's %s.", is_printed ? "prints" : "takes", result->ratio, what);
    else if (isfinite(result->high))
        printf("any difference is lost in the noise. Raise --budget or --margin.");
    else
        printf("a verdict takes at least %zu rounds. Raise --budget.", least_pairs(rules->alpha));
    if (!isnan(contrast.variance.low))
        printf(" Layout luck spans %.3f to %.3f.", contrast.variance.low, contrast.variance.high);
    puts("\n");
}

void compare_print(const struct judgement *judgement, enum format format)
{
    EACH (side, judgement->sides)
        print_line(format, "%s: %s", side->label, side->command);
    print_gap(format);
    for (size_t side = 1; side < arrlenu(judgement->sides); side++) {
        EACH (criterion, judgement->criteria) {
            print_metrics(judgement, side, criterion->is_cold, format);
            print_verdict(judgement, side, *criterion, format);
        }
    }
    print_method(judgement, format);
}
