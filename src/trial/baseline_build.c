// The ordinary build: which compiler it uses, and which of its modules run.
#include "base/array.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "record/process/attach.h"
#include "symbols/load.h"
#include "trial/build.h"

// The busiest one, since a build may make its own tools with another.
static void note_compilers(struct trial *trial, const struct driver_report *reports)
{
    AUTO_MAP struct name_map *uses = NULL;
    const char *busiest = reports->compiler;
    EACH (report, reports) {
        size_t count = shget(uses, report->compiler) + 1;
        shput(uses, report->compiler, count);
        if (count > shget(uses, busiest))
            busiest = report->compiler;
        *(compiler_is_cxx(report->compiler) ? &trial->has_cxx : &trial->has_c) = true;
        if (report->compiled && !report->linked)
            arrput(trial->objects, must_strdup(report->output));
    }
    trial->own_compiler = must_strdup(busiest);
}

static void note_if_linked(struct trial *trial, const struct driver_report *reports,
                           const char *loaded)
{
    AUTO_FREE char *path = path_resolve(loaded);
    EACH (module, trial->modules)
        if (text_equal(module->path, path))
            return;
    struct build_id id = build_id_of_file(path);
    const struct driver_report *link = NULL;
    EACH (report, reports)
        if (report->linked &&
            (text_equal(report->output, path) || (!link && build_id_equal(&report->id, &id))))
            link = report;
    if (link && id.text[0])
        arrput(trial->modules, ((struct trial_module){TAKE(path), must_strdup(link->output), id}));
}

static struct error *find_modules_of(struct trial *trial, const struct driver_report *reports,
                                     const char *command)
{
    const struct run_rules *rules = trial->plan->run_rules;
    CLEANUP(module_table) struct module_table table = {&rules->record_options};
    struct run_plan plan = {command, rules, .module_table = &table, .is_observed = true,
                            .is_training = !strings_contain(trial->plan->tests, command)};
    CLEANUP(run_result) struct run_result result = {0};
    TRY(run_prepare(rules));
    TRY(run_command(&plan, &result));
    EACH (module, result.observation.modules)
        note_if_linked(trial, reports, *module);
    return NULL;
}

static struct error *find_modules(struct trial *trial, const struct driver_report *reports)
{
    if (!succeeded(attach_check_allowed())) { // then any of them may be one that runs
        EACH (report, reports)
            if (report->linked)
                note_if_linked(trial, reports, report->output);
        return NULL;
    }
    EACH (test, trial->plan->tests)
        TRY(find_modules_of(trial, reports, *test));
    if (!trial->modules) // or every variant would be timed as the same program
        return NULL;
    EACH (set, trial->plan->sets)
        EACH (command, set->commands)
            if (!strings_contain(trial->plan->tests, *command))
                TRY(find_modules_of(trial, reports, *command));
    return NULL;
}

// The modules are not known yet, but the programs that the commands name need not be lost.
static struct error *build_first(struct trial *trial, struct build *build)
{
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    AUTO_STRINGS char **programs = commands_own_programs(trial->plan->tests);
    EACH (program, programs)
        TRY(stash_copy(stash, *program));
    TRY(build_watched(trial, build, trial->folder), "the build failed");
    stash_commit(stash);
    return NULL;
}

struct error *baseline_build_run(struct trial *trial)
{
    say("building as usual: %s", trial->plan->build);
    CLEANUP(build) struct build build = {0};
    TRY(build_first(trial, &build));
    bool has_compiled = false;
    EACH (report, build.reports)
        has_compiled |= report->compiled;
    if (!has_compiled)
        return error_hint(error_new("`%s` compiled no C or C++ file", trial->plan->build),
                          "give a --build that starts from clean, such as 'make clean && make', "
                          "and that compiles on this machine with gcc, clang or cc");
    note_compilers(trial, build.reports);
    TRY(find_modules(trial, build.reports));
    if (!trial->modules)
        return error_hint(
            error_new("`%s` runs nothing that the build links", trial->plan->tests[0]),
            "name the program in the build tree, and link it through the compiler");
    return NULL;
}
