#include "gate/runs.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/merge/merge.h"
#include "capture/naming/symbolizer.h"
#include "import/inputs.h"
#include "link/order_file.h"
#include "measure/run/recording.h"
#include "symbols/name_index.h"

static struct error *read_captures(const struct run_sources *sources, struct profile *out)
{
    AUTO_ARRAY char **arguments = NULL;
    EACH (path, sources->captures)
        arrput(arguments, *path);
    arrput(arguments, NULL);
    CLEANUP(input_options)
    struct input_options options = {.symbols.paths = sources->rules->record_options.symbols.paths};
    TRY(inputs_merge(arguments, &options, out));
    TRY(inputs_require_functions(arguments, &options, out));
    return profile_need_names(out);
}

static struct error *add_training(const char *command, const struct run_rules *given,
                                  struct merger *merger)
{
    struct run_rules rules = *given;
    rules.record_options.allow_stripped = true;
    say("recording first calls: %s", command);
    CLEANUP(profile) struct profile profile = {0};
    TRY(run_recorded(&(struct recorded_run){command, &rules, MODE_STARTUP}, &profile, NULL));
    if (profile_is_empty(&profile))
        return error_hint(error_new("`%s` ran none of your own functions", command),
                          "run the program that you built; for a system library, add --module");
    merger_add(merger, &profile, 1);
    return NULL;
}

struct error *runs_record(char *const *commands, const struct run_rules *rules, struct profile *sum)
{
    if (!commands)
        return NULL;
    EACH (command, commands)
        TRY(shell_check(*command));
    CLEANUP(merger) struct merger *merger = merger_new();
    if (!profile_is_empty(sum))
        merger_add(merger, sum, 1);
    EACH (command, commands)
        TRY(add_training(*command, rules, merger));
    profile_cleanup(sum);
    *sum = merger_finish(merger);
    return NULL;
}

struct error *runs_gather(const struct run_sources *sources, struct profile *out)
{
    if (sources->captures)
        TRY(read_captures(sources, out));
    return runs_record(sources->trainings, sources->rules, out);
}

// A function that is known by name only has no size to differ in.
static bool has_twin(struct name_index *index, const struct binary *binary,
                     const struct function *ran)
{
    AUTO_ARRAY size_t *found = NULL;
    for (uint32_t i = 0; i < ran->name_count; i++) {
        name_index_find(index, ran->names[i], &found);
        EACH (at, found)
            if (!ran->size || binary->functions[*at].size == ran->size)
                return true;
    }
    return false;
}

// A run of older code knows nothing of the start-up code that has come since, and so would pass.
static struct error *need_same_code(const struct module_profile *runs, const struct binary *binary)
{
    CLEANUP(name_index) struct name_index *index = name_index_new(binary);
    size_t count = 0, changed = 0;
    bool has_names = binary->has_symbols;
    EACH (ran, runs->functions) {
        if (!ran->is_orderable || function_is_startup_glue(ran))
            continue;
        count++;
        changed += !has_twin(index, binary, ran);
        has_names &= ran->name_count > 0;
    }
    if (!changed)
        return NULL;
    struct error *err = error_new("the run is of another build of %s", path_short(binary->path));
    if (has_names)
        text_append(&err->message, ": %s of the %s functions that ran %s changed or gone",
                    text_count(changed).text, text_count(count).text, changed > 1 ? "are" : "is");
    else
        text_append(&err->message, ", and without symbols the two cannot be compared");
    return error_hint(err, "record this build, or give its command to --train");
}

static struct error *need_usable(const struct module_profile *runs, const struct binary *binary)
{
    if (runs->module->builds_differ)
        return error_hint(
            error_new("the runs are of several builds of %s", path_short(binary->path)),
            "give only the captures of this build");
    EACH (run, runs->runs)
        if (run->is_sampled)
            return error_hint(error_new("samples miss too much to tell what a run of %s touches",
                                        path_short(binary->path)),
                              "record its first calls, as `huddle record` does by default, or give "
                              "its command to --train");
    return build_id_equal(&runs->module->id, &binary->id) ? NULL : need_same_code(runs, binary);
}

// 0 if it is another module.
static int likeness(const struct module_profile *runs, const struct binary *binary,
                    const char *name)
{
    const struct profile_module *module = runs->module;
    if (module->is_foreign || !runs->runs)
        return 0;
    AUTO_FREE char *stem = module_stem(binary->path);
    if (build_id_equal(&module->id, &binary->id))
        return 4;
    if (path_same_file(module->path, binary->path))
        return 3;
    if (module_name_fits(name, module->path) || module_name_fits(stem, module->path))
        return 2;
    return module->is_unnamed;
}

struct error *runs_of_binary(const struct module_profiles *all, const struct binary *binary,
                             const char *name, const struct module_profile **out)
{
    const struct module_profile *best = NULL;
    int most = 0;
    EACH (runs, all->of_module) {
        int score = likeness(runs, binary, name);
        best = score > most ? runs : best;
        most = MAX(most, score);
    }
    if (best)
        TRY(need_usable(best, binary));
    *out = best;
    return NULL;
}
