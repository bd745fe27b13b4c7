#include "base/array.h"
#include "cli/print/trial_output.h"
#include "measure/results.h"

const char *const trial_columns[] = {
    "compiler",     "variant",     "verdict",   "ratio",   "low",
    "high",         "luck_low",    "luck_high", "median",  "branch_miss_rate",
    "within_luck",  "recommended", "rounds",    "flags",   "steps",
    "verification", "reason",      "package",   "version", "cpu",
    "kernel",       NULL};

static json_t *json_name(const struct variant *variant)
{
    return json_pack("{s:s, s:s}", "compiler", variant->toolchain->name, "variant", variant->name);
}

static json_t *json_recipe(const struct variant *variant)
{
    json_t *object = json_name(variant);
    json_object_set_new(object, "flags", json_text(variant->flags));
    json_object_set_new(object, "steps", json_texts(variant->steps));
    return object;
}

static void complete_entry(const struct trial *trial, const struct variant *variant, json_t *entry)
{
    json_auto_t *recipe = json_recipe(variant);
    json_auto_t *rest = json_pack(
        "{s:o, s:o, s:o, s:o, s:b}", "verification", json_text(variant->verification), "reason",
        json_text(variant->problem ? variant->problem->message : NULL), "package",
        json_text(variant->package), "version", json_text(variant->toolchain->banner),
        "recommended", variant == trial->recommended);
    json_object_update(entry, recipe);
    json_object_update(entry, rest);
    if (variant->state == VARIANT_FAILED)
        json_object_set_new(entry, "verdict", json_string("failed"));
}

static json_t *json_recommendation(const struct trial *trial)
{
    if (!trial->recommended)
        return json_null();
    json_t *object = json_recipe(trial->recommended);
    results_add_estimate(object, variant_over(trial, trial->recommended, trial->variants).estimate);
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
    json_object_set_new(object, "won_back", json_text(recoveries[explanation->recovery]));
    json_object_set_new(object, "reason", json_text(explanation->failure));
    return object;
}

json_t *trial_json(const struct trial *trial)
{
    json_t *root = results_json(&trial->judgement, 1, 0);
    json_t *explanations = json_array(), *compilers = json_array();
    EACH (variant, trial->variants)
        if (variant->is_wanted)
            complete_entry(trial, variant,
                           json_array_get(json_object_get(root, "results"), variant->side));
    EACH (explanation, trial->explanations)
        json_array_append_new(explanations, json_explanation(explanation));
    EACH (toolchain, trial->toolchains)
        json_array_append_new(compilers,
                              json_pack("{s:s, s:o, s:o, s:o}", "name", toolchain->name, "version",
                                        json_text(toolchain->banner), "c", json_text(toolchain->c),
                                        "cxx", json_text(toolchain->cxx)));
    json_object_set_new(root, "recommendation", json_recommendation(trial));
    json_object_set_new(root, "explanations", explanations);
    json_object_set_new(root, "compilers", compilers);
    return root;
}
