#include "link/plan.h"

#include "base/file.h"
#include "base/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/check.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "symbols/debug_file.h"

// How much of a recording a --binary must still have, to pass for a build of the same module.
static const double least_percent_with_same_name = 20, least_percent_with_other_name = 50;

struct planner {
    const struct plan_inputs *inputs;
    struct module_traces *modules;
    struct planned_module *plan; // in step with `modules`
    struct binary **namers;      // array: debug files that lent names to stripped recordings
};

static const struct profile_module *recorded(const struct module_traces *module)
{
    return arrlast(module->traces).module;
}

static bool lacks_names(const struct trace *trace)
{
    EACH (function, trace->functions)
        if (!(*function)->name_count)
            return true;
    return false;
}

static struct error *find_symbols(const struct plan_inputs *inputs,
                                  const struct profile_module *module, struct binary **out)
{
    AUTO_FREE char *other_build = NULL;
    AUTO_FREE char *found =
        debug_file_by_id(module->path, &module->id, inputs->symbols, &other_build);
    struct build_id present = build_id_of_file(module->path);
    if (build_id_equal(&present, &module->id)) {
        TRY(binary_load(module->path, inputs->symbols, out));
        if ((*out)->has_symbols && (!other_build || found || !build_id_is_note(&module->id)))
            return NULL;
        binary_free(TAKE(*out));
    }
    if (found)
        return binary_load(found, NULL, out);
    if (other_build)
        return error_hint(
            error_new("%s is not the build of %s that was recorded (build id %s)", other_build,
                      path_name(module->path), module->id.text),
            "--symbols must match the recording; to order a newer build, use --binary");
    return NULL;
}

static struct error *name_stripped_traces(struct planner *planner, struct module_traces *module)
{
    EACH (trace, module->traces) {
        if (!lacks_names(trace))
            continue;
        CLEANUP(binary) struct binary *namer = NULL;
        TRY(find_symbols(planner->inputs, trace->module, &namer));
        if (!namer)
            continue;
        EACH (function, trace->functions) {
            const struct function *named = binary_function_at(namer, (*function)->start);
            *function = named ? named : *function;
        }
        arrput(planner->namers, TAKE(namer));
    }
    return NULL;
}

static double percent_kept(const struct module_traces *module, const struct binary *binary)
{
    CLEANUP(order) struct order order = order_by_first_call(module, binary);
    size_t kept = order.recorded - order.lost;
    return kept <= 1 && order.lost ? 0 : percent(kept, order.recorded); // every program has a main
}

static struct error *assign_binary(struct planner *planner, const char *path)
{
    CLEANUP(binary) struct binary *binary = NULL;
    TRY(binary_load(path, planner->inputs->symbols, &binary));
    TRY(binary_need_symbols(binary));
    AUTO_FREE char *stem = module_stem(path);
    struct planned_module *best = NULL;
    double best_score = 0;
    for (size_t i = 0; i < arrlenu(planner->modules); i++) {
        bool same_name = module_name_fits(stem, recorded(&planner->modules[i])->path);
        double kept = percent_kept(&planner->modules[i], binary);
        double score = kept + (same_name ? 100 : 0);
        if (kept >= (same_name ? least_percent_with_same_name : least_percent_with_other_name) &&
            score > best_score && !planner->plan[i].binary) {
            best = &planner->plan[i];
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
    best->binary = TAKE(binary);
    return NULL;
}

// Of several recorded builds, the one that is still at hand is the one to order.
static struct error *open_recorded_build(const struct plan_inputs *inputs,
                                         const struct module_traces *module,
                                         struct planned_module *planned)
{
    const struct profile_module *chosen = recorded(module);
    CLEANUP(error) struct error *refusal = NULL;
    AUTO_MAP struct name_map *tried = NULL;
    for (size_t i = arrlenu(module->traces); i-- > 0 && !planned->binary;) {
        const struct profile_module *build = module->traces[i].module;
        if (!name_map_add(&tried, build->id.text))
            continue;
        error_free(refusal);
        refusal = find_symbols(inputs, build, &planned->binary);
        chosen = planned->binary ? build : chosen;
    }
    planned->path = must_strdup(chosen->path);
    planned->id = chosen->id;
    TRY(TAKE(refusal));

    struct build_id present = build_id_of_file(chosen->path);
    if (!planned->binary && present.text[0] && !build_id_equal(&present, &chosen->id))
        warn_of(error_hint(error_new("%s is no longer the build that was recorded, so the order "
                                     "has the recorded names",
                                     path_short(chosen->path)),
                           "to order the present build, add --binary %s",
                           path_short(chosen->path)));
    return NULL;
}

static void warn_of_gaps(const struct module_traces *module, const struct planned_module *planned)
{
    const struct order *order = &planned->order;
    const char *path = path_short(planned->path);
    EACH (trace, module->traces) {
        if (!build_id_equal(&trace->module->id, &recorded(module)->id)) {
            warn("the captures are of different builds of %s; they are merged by name", path);
            break;
        }
    }
    if (order->lost)
        warn("%s of the %s recorded functions are not in %s", text_count(order->lost).text,
             text_count(order->recorded).text, path);
    if (order->nameless)
        warn_of(error_hint(error_new("%s is stripped, so %s functions that ran cannot be listed",
                                     path, text_count(order->nameless).text),
                           "point --symbols at its debug file"));
}

static struct error *plan_modules(struct planner *planner)
{
    EACH (module, planner->modules) {
        arrput(planner->plan, (struct planned_module){0});
        TRY(name_stripped_traces(planner, module));
    }
    EACH (path, planner->inputs->binaries)
        TRY(assign_binary(planner, *path));
    for (size_t i = 0; i < arrlenu(planner->modules); i++) {
        struct planned_module *planned = &planner->plan[i];
        if (planned->binary)
            planned->id = planned->binary->id;
        else
            TRY(open_recorded_build(planner->inputs, &planner->modules[i], planned));
        planned->order = order_by_first_call(&planner->modules[i], planned->binary);
    }
    return NULL;
}

static void planned_module_cleanup(struct planned_module *planned)
{
    free(planned->name);
    free(planned->path);
    binary_free(planned->binary);
    order_cleanup(&planned->order);
}

// A library in which only start-up glue ran has nothing to gain from a relink.
static struct error *keep_useful_modules(struct planner *planner, struct planned_module **out)
{
    AUTO_ARRAY char **paths = NULL;
    bool any_useful = false;
    EACH (planned, planner->plan)
        any_useful |= planned->order.recorded > planned->order.lost;
    EACH (planned, planner->plan) {
        const struct module_traces *module = &planner->modules[planned - planner->plan];
        if (!any_useful && planned->order.nameless)
            return binary_need_symbols(&(struct binary){.path = planned->path});
        warn_of_gaps(module, planned);
        if (planned->order.recorded == planned->order.lost)
            continue;
        arrput(paths, (char *)module->traces[0].module->path);
        arrput(*out, *planned);
        *planned = (struct planned_module){0};
    }
    AUTO_ARRAY char **names = module_names(paths);
    for (size_t i = 0; i < arrlenu(names); i++)
        (*out)[i].name = names[i];
    if (any_useful)
        return NULL;
    return error_hint(error_new("none of your own functions was recorded"),
                      "record a program that you built; for a system library, add --module");
}

struct error *plan_make(const struct plan_inputs *inputs, struct planned_module **out)
{
    struct planner planner = {.inputs = inputs, .modules = traces_by_module(inputs->profiles)};
    struct error *err = plan_modules(&planner);
    if (!err)
        err = keep_useful_modules(&planner, out);
    plan_cleanup(&planner.plan);
    traces_cleanup(&planner.modules);
    EACH (namer, planner.namers)
        binary_free(*namer);
    arrfree(planner.namers);
    return err;
}

void plan_cleanup(struct planned_module **plan)
{
    EACH (planned, *plan)
        planned_module_cleanup(planned);
    arrfree(*plan);
}

char *plan_file_path(const char *folder, const char *name, const struct linker *linker)
{
    AUTO_FREE char *file = text_format("%s" ORDER_FILE_STEM "%s", name, linker->extension);
    return path_join(folder, file);
}

static struct error *write_form(const struct planned_module *planned, const struct linker *linker,
                                const char *folder)
{
    CLEANUP(homes) struct homes homes = homes_wanted(planned->order.names, planned->binary);
    AUTO_ARRAY uint8_t *form = NULL;
    linker->write(&form, planned->order.names, &homes);
    AUTO_FREE char *path = plan_file_path(folder, planned->name, linker);
    return file_write(path, form, arrlenu(form));
}

struct error *plan_write(const struct planned_module *plan, const struct linker *linker,
                         const char *folder)
{
    TRY(folder_create(folder, 0777));
    AUTO_ARRAY struct manifest_entry *manifest = NULL;
    EACH (planned, plan) {
        TRY(write_form(planned, &linker_lld, folder));
        if (linker != &linker_lld)
            TRY(write_form(planned, linker, folder));
        arrput(manifest, ((struct manifest_entry){planned->name, planned->path, planned->id}));
    }
    return manifest_update(folder, manifest);
}
