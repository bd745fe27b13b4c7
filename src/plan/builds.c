#include "plan/builds.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "capture/naming/symbolizer.h"
#include "link/check/check.h"
#include "link/order_file.h"
#include "symbols/load.h"
#include "symbols/search/host_path.h"

// How much of a recording a --binary must still have, to pass for a build of the same module.
static const double least_percent_with_same_name = 20, least_percent_with_other_name = 50;

static double percent_kept(const struct module_profile *recorded, const struct binary *binary)
{
    CLEANUP(matching) struct matching matching = matching_make(recorded, binary);
    struct match_counts counts = matching.counts;
    size_t kept = counts.recorded - counts.lost;
    bool has_only_main = kept <= 1 && counts.lost; // as every program does
    return has_only_main ? 0 : percent(kept, counts.recorded);
}

static struct error *assign_binary(const struct plan_inputs *inputs,
                                   const struct module_profiles *module_profiles, const char *given,
                                   struct planned_module *plan)
{
    AUTO_FREE char *path = host_path(given);
    CLEANUP(binary) struct binary *binary = NULL;
    TRY(binary_load(path, inputs->symbols, &binary));
    TRY(binary_need_symbols(binary));
    AUTO_FREE char *stem = module_stem(path);
    struct planned_module *best = NULL;
    double best_score = 0;
    for (uint32_t i = 0; i < arrlenu(plan); i++) {
        const struct profile_module *module = &inputs->profile->modules[i];
        if (module->is_foreign || plan[i].binary)
            continue;
        bool same_name = module_name_fits(stem, module->path);
        double kept = percent_kept(&module_profiles->of_module[i], binary);
        double score = kept + (same_name ? 100 : 0);
        if (kept >= (same_name ? least_percent_with_same_name : least_percent_with_other_name) &&
            score > best_score) {
            best = &plan[i];
            best_score = score;
        }
    }
    if (!best)
        return error_hint(
            error_new("%s is not a build of any recorded module: it lacks most of the "
                      "functions that ran",
                      path),
            "give one --binary for each module, or record this program");
    best->path = path_resolve(path);
    best->id = binary->id;
    best->binary = TAKE(binary);
    return NULL;
}

// An array of all that the module was recorded as.
static struct profile_module *recorded_builds(const struct profile *profile, uint32_t module)
{
    struct profile_module *builds = NULL;
    arrput(builds, profile->modules[module]);
    const struct other_build *others = profile->other_builds; // which the merger has sorted
    size_t count = arrlenu(others);
    for (size_t i = LOWER_BOUND(n, count, others[n].module < module);
         i < count && others[i].module == module; i++)
        arrput(builds, ((struct profile_module){others[i].path, others[i].id}));
    return builds;
}

// Of several recorded builds, the one that is still at hand is the one to order.
static struct error *open_recorded_build(const struct plan_inputs *inputs, uint32_t module,
                                         struct planned_module *planned)
{
    AUTO_ARRAY struct profile_module *builds = recorded_builds(inputs->profile, module);
    const struct profile_module *chosen = builds;
    CLEANUP(error) struct error *refusal = NULL;
    EACH (build, builds) {
        if (!build->id.text[0]) // imported, and its binary was not found then
            continue;
        error_free(refusal);
        refusal = recorded_binary_load(build, inputs->symbols, &planned->binary);
        if (planned->binary) {
            chosen = build;
            break;
        }
    }
    planned->path = host_path(chosen->path);
    planned->id = chosen->id;
    TRY(TAKE(refusal));

    struct build_id present = build_id_of_file(planned->path);
    if (!planned->binary && present.text[0] && chosen->id.text[0] &&
        !build_id_equal(&present, &chosen->id))
        warn_of(error_hint(error_new("%s is no longer the build that was recorded, so the order "
                                     "has the recorded names",
                                     path_short(planned->path)),
                           "to order the present build, add --binary %s",
                           path_short(planned->path)));
    return NULL;
}

struct error *plan_assign_binaries(const struct plan_inputs *inputs, struct planned_module *plan)
{
    if (inputs->binaries) {
        CLEANUP(module_profiles)
        struct module_profiles module_profiles = module_profiles_of(inputs->profile);
        EACH (path, inputs->binaries)
            TRY(assign_binary(inputs, &module_profiles, *path, plan));
    }
    return NULL;
}

struct error *plan_find_builds(const struct plan_inputs *inputs, struct planned_module *plan)
{
    TRY(plan_assign_binaries(inputs, plan));
    for (uint32_t i = 0; i < arrlenu(plan); i++)
        if (!plan[i].binary && !inputs->profile->modules[i].is_foreign)
            TRY(open_recorded_build(inputs, i, &plan[i]));
    return NULL;
}
