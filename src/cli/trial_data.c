#include "base/array.h"
#include "cli/trial_output.h"
#include "measure/machine.h"

#include <math.h>

static const char *verdict_of(const struct trial *trial, const struct variant *variant)
{
    if (variant->state != VARIANT_READY)
        return variant->state == VARIANT_FAILED ? "failed" : "unavailable";
    return variant == trial->variants ? "baseline"
                                      : verdict_name(variant->over_baseline.estimate.verdict);
}

// With no figures for one that was not timed.
static struct variant figures_of(const struct variant *variant)
{
    struct contrast unknown = {{NAN, NAN, NAN}, {NAN, NAN}};
    return variant_is_raced(variant)
               ? *variant
               : (struct variant){.median = NAN, .branch_miss_rate = NAN, .over_baseline = unknown};
}

static void add_row(const struct trial *trial, const struct variant *variant, struct table *table)
{
    struct variant figures = figures_of(variant);
    const struct contrast *contrast = &figures.over_baseline;
    table_string(table, variant->toolchain->name);
    table_string(table, variant->name);
    table_string(table, verdict_of(trial, variant));
    const double numbers[] = {contrast->estimate.ratio, contrast->estimate.low,
                              contrast->estimate.high,  contrast->luck.low,
                              contrast->luck.high,      figures.median,
                              figures.branch_miss_rate};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_number(table, numbers[i]);
    table_integer(table, contrast->is_luck);
    table_integer(table, variant == trial->recommended);
    table_integer(table, trial->experiment.rounds);
    AUTO_FREE char *steps = NULL;
    EACH (step, variant->steps)
        text_append(&steps, "%s%s", steps ? "; " : "", *step);
    const char *texts[] = {
        variant->flags,        steps,
        variant->verification, variant->problem ? variant->problem->message : NULL,
        variant->package,      variant->toolchain->banner};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_string(table, texts[i]);
}

static void print_rows(const struct trial *trial, enum format format)
{
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "compiler", "variant", "verdict");
    TABLE_NUMBERS(&table, "ratio", "low", "high", "luck_low", "luck_high", "median",
                  "branch_miss_rate", "within_luck", "recommended", "rounds");
    TABLE_TEXTS(&table, "flags", "steps", "verification", "reason", "package", "version", "cpu",
                "kernel");
    struct machine machine = machine_describe();
    EACH (variant, trial->variants) {
        if (!variant->is_wanted)
            continue;
        add_row(trial, variant, &table);
        table_string(&table, machine.cpu);
        table_string(&table, machine.kernel);
    }
    table_print(&table, format, stdout);
}

static json_t *json_optional(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *json_name(const struct variant *variant)
{
    return json_pack("{s:s, s:s}", "compiler", variant->toolchain->name, "variant", variant->name);
}

static json_t *json_recipe(const struct variant *variant, struct estimate estimate)
{
    json_t *object = json_name(variant), *steps = json_array();
    EACH (step, variant->steps)
        json_array_append_new(steps, json_text(*step));
    json_add_estimate(object, estimate);
    json_object_set_new(object, "flags", json_optional(variant->flags));
    json_object_set_new(object, "steps", steps);
    return object;
}

static json_t *json_result(const struct trial *trial, const struct variant *variant)
{
    struct variant figures = figures_of(variant);
    const struct contrast *contrast = &figures.over_baseline;
    json_t *object = json_recipe(variant, contrast->estimate);
    const double *runs = variant_is_raced(variant)
                             ? trial->experiment.sides[variant->side].values[trial->plan->metric]
                             : NULL;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"verdict", json_string(verdict_of(trial, variant))},
        {"luck_low", json_finite(contrast->luck.low)},
        {"luck_high", json_finite(contrast->luck.high)},
        {"within_luck", json_boolean(contrast->is_luck)},
        {"median", json_finite(figures.median)},
        {"runs", json_runs(runs)},
        {"branch_miss_rate", json_finite(figures.branch_miss_rate)},
        {"verification", json_optional(variant->verification)},
        {"reason", json_optional(variant->problem ? variant->problem->message : NULL)},
        {"package", json_optional(variant->package)},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

static json_t *json_site(const struct guarded_site *site)
{
    json_t *targets = json_array();
    double calls = (double)site->calls;
    EACH (target, site->targets)
        json_array_append_new(
            targets, json_pack("{s:o, s:f, s:b}", "function", json_text(target->function), "share",
                               (double)target->calls / calls, "guarded", target->is_guarded));
    return json_pack("{s:o, s:I, s:I, s:f, s:o}", "function", json_text(site->function), "site",
                     (json_int_t)site->offset, "calls", (json_int_t)site->calls, "failure_rate",
                     (double)site->failures / calls, "targets", targets);
}

static json_t *json_explanation(const struct explanation *explanation)
{
    static const char *const recoveries[] = {
        [RECOVERY_NOT_TRIED] = NULL, [RECOVERY_UNDECIDED] = "undecided",
        [RECOVERY_NONE] = "no",      [RECOVERY_PARTIAL] = "partly",
        [RECOVERY_FULL] = "yes",
    };
    json_t *object = json_name(explanation->variant), *sites = json_array();
    EACH (site, explanation->sites)
        json_array_append_new(sites, json_site(site));
    json_object_set_new(object, "sites", sites);
    json_object_set_new(object, "won_back", json_optional(recoveries[explanation->recovery]));
    json_object_set_new(object, "reason", json_optional(explanation->failure));
    return object;
}

json_t *trial_json(const struct trial *trial)
{
    json_t *results = json_array(), *explanations = json_array(), *compilers = json_array();
    EACH (variant, trial->variants)
        if (variant->is_wanted)
            json_array_append_new(results, json_result(trial, variant));
    EACH (explanation, trial->explanations)
        json_array_append_new(explanations, json_explanation(explanation));
    EACH (toolchain, trial->toolchains)
        json_array_append_new(compilers, json_pack("{s:s, s:o, s:o, s:o}", "name", toolchain->name,
                                                   "version", json_optional(toolchain->banner), "c",
                                                   json_optional(toolchain->c), "cxx",
                                                   json_optional(toolchain->cxx)));
    const struct variant *best = trial->recommended;
    const struct experiment *experiment = &trial->experiment;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"results", results},
        {"recommendation", best ? json_recipe(best, best->over_first.estimate) : json_null()},
        {"explanations", explanations},
        {"metric", json_string(metrics[trial->plan->metric].key)},
        {"higher_is_better", json_boolean(experiment->rules.higher_is_better)},
        {"rounds", json_integer((json_int_t)experiment->rounds)},
        {"layouts", json_integer((json_int_t)trial->plan->layouts)},
        {"comparisons", json_integer((json_int_t)trial->comparison_count)},
        {"margin", json_real(experiment->rules.margin)},
        {"seed", json_integer((json_int_t)experiment->rules.seed)},
        {"noise", json_optional(trial->noise)},
        {"machine", json_machine()},
        {"compilers", compilers},
    };
    json_t *root = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(root, members[i].key, members[i].value);
    return root;
}

void trial_print_for_scripts(const struct trial *trial, enum format format)
{
    if (format == FORMAT_JSON)
        json_print(trial_json(trial), stdout);
    else
        print_rows(trial, format);
}
