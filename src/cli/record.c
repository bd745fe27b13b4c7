#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/options.h"
#include "record/foreground.h"

#include <time.h>

static const char *const mode_names[] = {"startup", NULL};

static void describe(const struct foreground_plan *plan, const struct foreground_result *result)
{
    const struct catalog *catalog = plan->catalog;
    const struct profile *profile = catalog->profile;
    size_t functions = arrlenu(profile->first_calls), modules = arrlenu(profile->modules);
    if (result->gave_way)
        warn("the recording ended early: the program uses ptrace itself, or shuts tracers out");
    else if (catalog->selection->until && !result->reached_until && plan->seconds == 0)
        warn_of(catalog_until_missed(catalog));
    if (result->left_running)
        say("the program left processes running; to record them too, add --for or --until");
    EACH (module, catalog->modules)
        if ((*module)->profile_index >= 0 && !(*module)->binary->has_symbols)
            warn("%s is stripped; to name all its functions, give --symbols here or to `huddle "
                 "order`",
                 path_short((*module)->path));

    if (functions == 0)
        warn_of(
            error_hint(error_new("nothing was recorded: only system programs and libraries ran, "
                                 "and those have no symbols to go by"),
                       "record a program that you built, or name a library with --module"));
    else
        say("recorded %s function%s of %zu module%s in %s", text_count(functions).text,
            plural(functions), modules, plural(modules), plan->output);
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(selection) struct selection selection = {0};
    struct foreground_plan plan = {0};
    int mode = 0;
    const struct option_spec specs[] = {
        {"output", "FILE", "the capture (default: PROGRAM.hud in this folder)", 'o',
         .text = &plan.output},
        {"mode", "M", "startup (default): each function's first call", .choice = &mode,
         .choices = mode_names},
        {"until", "FUNCTION", "stop recording when it is first called", .text = &selection.until},
        {"for", "SECONDS", "stop recording after this long", .seconds = &plan.seconds},
        {"module", "NAME", "record this system library too (a glob; repeatable)",
         .list = &selection.modules},
        {"exclude", "NAME", "set no breakpoint in these functions (a glob; repeatable)",
         .list = &selection.excluded},
        OPTION_SYMBOLS(&selection.symbols),
        {"stripped", NULL, "record by address, and name it later with `order --symbols`",
         .flag = &selection.allow_stripped},
        {0},
    };
    char **argv;
    TRY(options_parse(invocation, specs, &argv));
    if (!argv[0])
        return error_usage("name a program to record");
    TRY(options_check_symbols(selection.symbols));

    AUTO_FREE char *default_output = text_format("%s.hud", path_name(argv[0]));
    AUTO_FREE char *command = shell_join(argv);
    CLEANUP(profile) struct profile profile = {mode_names[mode], command, (uint64_t)time(NULL)};
    CLEANUP(catalog) struct catalog catalog = {.selection = &selection, .profile = &profile};
    plan.output = plan.output ? plan.output : default_output;
    plan.argv = argv;
    plan.catalog = &catalog;
    TRY(file_check_writable(plan.output));
    TRY(catalog_admit_program(&catalog, argv[0]));
    if (path_same_file(plan.output, catalog.program))
        return error_usage("the capture %s would overwrite the program", plan.output);

    struct foreground_result result = {0};
    TRY(record_in_foreground(&plan, &result));
    describe(&plan, &result);
    invocation->status = result.status;
    return NULL;
}

const struct command command_record = {
    .name = "record",
    .summary = "Record which functions a program calls, in order",
    .examples = "  huddle record -o start.hud -- ./app --version\n"
                "  huddle record --until main_loop -- ./game\n"
                "  huddle record --for 5 --symbols debug/ -- ./start-server.sh\n",
    .usage = "[OPTIONS] -- PROGRAM ARGS",
    .details = "Records the program as it is, with its libraries, threads and children. When the\n"
               "recording ends, the program goes on untraced. Exits as the program does.\n",
    .runs_program = true,
    .run = run,
};
