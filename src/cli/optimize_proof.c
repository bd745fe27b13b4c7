#include "cli/optimize_proof.h"

#include "base/array.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/terminal.h"
#include "link/swap.h"

enum {
    UNTIMED_PASSES = 2 // to find a command's files, and to warm them
};

static const struct row {
    const char *label, *noun; // in a table, and in a sentence
    bool is_cold;
    enum metric metric;
    bool decides;
} rows[] = {
    {"Cold time", "time from cold", true, METRIC_WALL_TIME, true},
    {"Warm time", "time when warm", false, METRIC_WALL_TIME, true},
    {"Peak RSS", "memory", false, METRIC_PEAK_RSS, true},
    {"Read from disk", NULL, true, METRIC_BYTES_READ, false},
    {"Page faults", NULL, false, METRIC_MINOR_FAULTS, false},
};

static struct error *switch_builds(void *context, size_t side)
{
    const struct proof_plan *plan = context;
    return swap_to(*plan->modules, plan->builds[side]);
}

static struct error *run_build(const struct proof_plan *plan, enum stand_in build,
                               const struct run_rules *rules, const char *command, int *status)
{
    TRY(swap_to(*plan->modules, build));
    TRY(run_prepare(rules));
    CLEANUP(catalog) struct catalog catalog = {.selection = &rules->selection};
    struct run_result result = {0};
    struct error *err = run_command(
        &(struct run_plan){command, rules, rules->selection.until ? &catalog : NULL}, &result);
    *status = result.status;
    return err;
}

struct error *proof_check_behaviour(const struct proof_plan *plan, enum stand_in old,
                                    enum stand_in new, char *const *commands)
{
    const struct run_rules *rules = &plan->options->run;
    EACH (command, commands) {
        int before, after;
        TRY(run_build(plan, old, rules, *command, &before));
        struct error *err = run_build(plan, new, rules, *command, &after);
        if (!err && after != before) {
            AUTO_FREE char *ending = status_describe(after);
            err = error_new("`%s` %s", *command, ending);
        }
        if (err)
            return error_hint(
                error_context(err, "the relinked program does not exit as the original did"),
                "the original is back; look for code that depends on function addresses, "
                "or reset state between runs with --prepare");
    }
    return NULL;
}

static size_t verdict_count(const struct proof_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        count += rows[i].decides && (plan->with_cold || !rows[i].is_cold);
    return count * arrlenu(plan->tests) * (plan->build_count - 1);
}

double proof_least_passes(const struct proof_plan *plan)
{
    size_t rounds = UNTIMED_PASSES + least_pairs(ALPHA / (double)verdict_count(plan));
    return (double)(rounds * plan->build_count * (plan->with_cold ? 3 : 1)); // a cold run takes two
}

static struct error *measure(const struct proof_plan *plan, const char *command, bool is_cold,
                             double seconds, struct comparison *out)
{
    AUTO_ARRAY char **commands = NULL;
    for (size_t i = 0; i < plan->build_count; i++)
        arrput(commands, (char *)command);
    struct comparison_plan comparison = {
        .commands = commands,
        .run_rules = &plan->options->run,
        .rules = timing_rules(plan->options, verdict_count(plan)),
        .is_cold = is_cold,
        .label = is_cold ? "cold runs" : "warm runs",
        .switch_to = switch_builds,
        .context = (void *)plan,
    };
    comparison.rules.deadline = clock_now() + seconds;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        comparison.rules.decides[rows[i].metric] |= rows[i].decides && rows[i].is_cold == is_cold;
    return comparison_run(&comparison, out);
}

static const char *noise_in(const struct test_proof *proofs)
{
    const char *noise = NULL;
    EACH (proof, proofs)
        noise = noise ?: proof->warm.noise ?: proof->cold.noise;
    return noise;
}

static struct error *measure_tests(const struct proof_plan *plan, const char *subject,
                                   struct test_proof **out)
{
    double deadline = clock_now() + plan->seconds;
    double shares = (double)arrlen(plan->tests) * (plan->with_cold ? 2 : 1);
    EACH (test, plan->tests) {
        say("timing %s: %s", subject, *test);
        arrput(*out, ((struct test_proof){.command = *test}));
        struct test_proof *proof = &arrlast(*out);
        struct error *err =
            plan->with_cold
                ? measure(plan, *test, true, (deadline - clock_now()) / shares--, &proof->cold)
                : NULL;
        if (err && proof->cold.cannot_be_cold) {
            warn_of(TAKE(err));
            proof->cold.experiment.rounds = 0;
        }
        TRY(err);
        TRY(measure(plan, *test, false, (deadline - clock_now()) / shares--, &proof->warm));
    }
    return NULL;
}

void proof_say_caveats(const struct test_proof *proofs)
{
    CLEANUP(comparison) struct comparison all = {0};
    EACH (proof, proofs)
        EACH (file, proof->cold.stayed_warm)
            strings_add_once(&all.stayed_warm, *file);
    all.noise = noise_in(proofs) ? must_strdup(noise_in(proofs)) : NULL;
    comparison_say_caveats(&all);
}

struct error *proof_measure(const struct proof_plan *plan, const char *subject, double *budget,
                            struct test_proof **out)
{
    double start = clock_now();
    struct error *err = measure_tests(plan, subject, out);
    *budget = MAX(*budget - (clock_now() - start), 0);
    return err;
}

void proof_cleanup(struct test_proof **proofs)
{
    EACH (proof, *proofs) {
        comparison_cleanup(&proof->cold);
        comparison_cleanup(&proof->warm);
    }
    arrfree(*proofs);
}

// NULL if the row was not measured.
static const struct experiment *experiment_for(const struct test_proof *proof,
                                               const struct row *row)
{
    const struct experiment *experiment =
        row->is_cold ? &proof->cold.experiment : &proof->warm.experiment;
    return experiment->rounds ? experiment : NULL;
}

static const char *verdict_in(const struct row *row, enum verdict verdict)
{
    if (!row->decides)
        return "";
    if (row->metric != METRIC_WALL_TIME && (verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER))
        return verdict == VERDICT_FASTER ? "smaller" : "larger";
    return verdict_name(verdict);
}

static void add_row(struct table *table, const struct experiment *experiment, const struct row *row)
{
    struct estimate estimate = experiment_estimate(experiment, 1, row->metric);
    table_text(table, "%s", row->label);
    EACH (side, experiment->sides)
        table_text(table, "%s",
                   metric_text(row->metric, summarize(side->values[row->metric]).median).text);
    table_estimate(table, &estimate);
    table_text(table, "%s", verdict_in(row, estimate.verdict));
}

static json_t *json_row(const struct experiment *experiment, const struct row *row)
{
    struct estimate estimate = experiment_estimate(experiment, 1, row->metric);
    json_t *object =
        json_pack("{s:s, s:s, s:s, s:o, s:o}", "label", row->label, "metric",
                  metrics[row->metric].key, "verdict", verdict_in(row, estimate.verdict), "before",
                  json_runs(experiment->sides[0].values[row->metric]), "after",
                  json_runs(experiment->sides[1].values[row->metric]));
    json_add_estimate(object, estimate);
    return object;
}

json_t *proof_json(const struct test_proof *proofs)
{
    json_t *tests = json_array();
    EACH (proof, proofs) {
        json_t *measured = json_array();
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
            if (experiment_for(proof, row))
                json_array_append_new(measured, json_row(experiment_for(proof, row), row));
        json_array_append_new(
            tests, json_pack("{s:o, s:o}", "command", json_text(proof->command), "rows", measured));
    }
    return json_pack("{s:o, s:s?, s:f, s:o}", "tests", tests, "noise", noise_in(proofs), "margin",
                     proofs->warm.experiment.rules.margin, "machine", json_machine());
}

void proof_print(const struct test_proof *proofs)
{
    EACH (proof, proofs) {
        CLEANUP(table) struct table table = {0};
        TABLE_TEXTS(&table, "");
        TABLE_NUMBERS(&table, "Before", "After", "Ratio", "95% interval");
        TABLE_TEXTS(&table, "Verdict");
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
            if (experiment_for(proof, row))
                add_row(&table, experiment_for(proof, row), row);

        printf("\n%s", terminal_style(stdout, STYLE_BOLD));
        terminal_put(stdout, proof->command);
        printf("%s\n", terminal_style(stdout, STYLE_PLAIN));
        table_print(&table, FORMAT_TEXT, stdout);
        AUTO_FREE char *machine = machine_text(proof->cold.experiment.rounds > 0);
        printf("Medians of ");
        if (proof->cold.experiment.rounds)
            printf("%zu cold and ", proof->cold.experiment.rounds);
        printf("%zu warm pairs, with ratios taken pair by pair,\non %s.\n",
               proof->warm.experiment.rounds, machine);
    }
}

static void append_difference(char **text, const struct experiment *experiment,
                              const struct row *row)
{
    struct estimate estimate = experiment_estimate(experiment, 1, row->metric);
    if (estimate.verdict != VERDICT_FASTER && estimate.verdict != VERDICT_SLOWER)
        return;
    double before = summarize(experiment->sides[0].values[row->metric]).median;
    text_append(text, "    %4.1f%% %s %s, of %s\n", 100 * fabs(estimate.ratio - 1),
                estimate.ratio < 1 ? "less" : "more", row->noun,
                metric_text(row->metric, before).text);
}

char *proof_differences(const struct test_proof *proofs)
{
    char *text = must_strdup("");
    EACH (proof, proofs) {
        AUTO_FREE char *lines = NULL;
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
            if (row->decides && experiment_for(proof, row))
                append_difference(&lines, experiment_for(proof, row), row);
        if (lines)
            text_append(&text, "Proven for `%s`:\n%s", proof->command, lines);
    }
    return text;
}

bool proof_finds_gain(const struct test_proof *proofs)
{
    EACH (proof, proofs)
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
            if (row->decides && experiment_for(proof, row) &&
                experiment_estimate(experiment_for(proof, row), 1, row->metric).verdict ==
                    VERDICT_FASTER)
                return true;
    return false;
}

double proof_time_ratio(const struct test_proof *proofs, size_t side)
{
    double sum = 0, count = 0;
    EACH (proof, proofs) {
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
            if (row->metric != METRIC_WALL_TIME || !experiment_for(proof, row))
                continue;
            sum += log(experiment_estimate(experiment_for(proof, row), side, row->metric).ratio);
            count++;
        }
    }
    return exp(sum / count);
}

char *proof_objection(const struct test_proof *proofs, size_t side)
{
    bool any_better = false, any_undecided = false, too_few_runs = false;
    double margin = 0;
    EACH (proof, proofs) {
        for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
            const struct experiment *experiment = experiment_for(proof, row);
            if (!experiment || !row->decides)
                continue;
            struct estimate estimate = experiment_estimate(experiment, side, row->metric);
            if (estimate.verdict == VERDICT_SLOWER)
                return text_format("the relink makes `%s` worse (%s: %.3f of what it was)",
                                   proof->command, row->label, estimate.ratio);
            any_better |= estimate.verdict == VERDICT_FASTER;
            any_undecided |= estimate.verdict == VERDICT_UNDECIDED;
            too_few_runs |= !isfinite(estimate.high);
            margin = experiment->rules.margin;
        }
    }
    if (any_better)
        return NULL;
    if (too_few_runs)
        return must_strdup(
            "the budget allowed too few runs to rise above the noise; raise --budget");
    if (any_undecided)
        return must_strdup(
            "any difference is too small to tell from this machine's noise; a larger "
            "--budget or a quieter machine may settle it");
    return text_format("the difference is too small, within %g%%", 100 * margin);
}
