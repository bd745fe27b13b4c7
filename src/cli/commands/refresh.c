#include "optimize/refresh.h"
#include "analyze/table.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/text.h"
#include "cli/options.h"
#include "link/manifest.h"
#include "measure/run/input.h"

static struct {
    struct optimize_request request;
    struct run_rules run;
    char **trainings; // array
    const char *ready;
    int goal;
} options = {.request = {.output = ".", .links_once = true, .refreshes = true},
             .goal = GOAL_UNKNOWN};

static const struct option_spec specs[] = {
    {"build", "CMD", "your build, as a shell command", .text = &options.request.build},
    {"train", "CMD", "a command to record (repeatable, most important first)",
     .list = &options.trainings},
    {"output", "DIR", "where the kept files are (default: this folder)", 'o',
     .text = &options.request.output},
    {"goal", "G", "startup, speed or both (default: what the orders were made for)",
     .choice = &options.goal, .choices = goal_names},
    {"rebuild", "CMD", "your clean build, run once if objects lack sections",
     .text = &options.request.clean_build},
    {"yes", NULL, "recompile the objects that lack them without asking", 'y',
     .flag = &options.request.may_recompile},
    {"until", "FUNCTION", "end each run when it is first called, within 60 s or --timeout",
     .text = &options.run.record_options.until},
    {"ready", "PATTERN", "or at a line of output (a regular expression)", .text = &options.ready},
    {"prepare", "CMD", "run this before each run", .text = &options.run.prepare},
    {"timeout", "SECONDS", "fail a longer run", .seconds = &options.run.timeout},
    {"allow-failure", NULL, "accept an exit status other than 0",
     .flag = &options.run.allow_failure},
    {"module", "NAME", "include this system library (a glob; repeatable)",
     .list = &options.run.record_options.modules},
    {"exclude", "NAME", "leave these functions unrecorded (a glob; repeatable)",
     .list = &options.run.record_options.excluded},
    OPTION_SYMBOLS(&options.run.record_options.symbols),
    {0},
};

static void print_files(const struct batched_file *files)
{
    CLEANUP(table) struct table table = {0};
    table_column(&table, "File", false);
    table_column(&table, "State", false);
    size_t changed = 0;
    EACH (file, files) {
        table_text(&table, "%s", file->path);
        table_text(&table, "%s", file->is_changed ? "renewed" : "unchanged");
        changed += file->is_changed;
    }
    table_print(&table, FORMAT_TEXT, stdout);
    if (changed)
        printf("\nCommit the %zu renewed file%s.\n", changed, plural(changed));
    else
        puts("\nAll are up to date.");
}

// A module in which nothing was counted is for start-up, whatever the goal was.
static enum goal earlier_goal(const char *folder)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    error_free(manifest_read(folder, &manifest));
    EACH (entry, manifest)
        if (entry->goal != GOAL_STARTUP)
            return entry->goal == GOAL_UNKNOWN ? GOAL_BOTH : entry->goal;
    return manifest ? GOAL_STARTUP : GOAL_BOTH;
}

static struct error *run(struct invocation *invocation)
{
    struct optimize_request *request = &options.request;
    AUTO_FREE char *command = shell_join(invocation->operands);
    if (invocation->operands[0])
        arrput(options.trainings, command);
    if (!request->build)
        return error_usage("name your build with --build CMD");
    if (!options.trainings)
        return error_usage("name a command to record, with --train CMD or after --");
    TRY(symbol_search_check(&options.run.record_options.symbols));
    options.run.ready = line_pattern_of(options.ready);
    options.run.input = input_take();
    request->trainings = options.trainings;
    request->goal =
        options.goal == GOAL_UNKNOWN ? earlier_goal(request->output) : (enum goal)options.goal;
    request->run = &options.run;

    signals_catch_interrupts();
    CLEANUP(refresh) struct refresh job = {request};
    TRY(refresh_run(&job));
    print_files(job.files);
    return NULL;
}

const struct command command_refresh = {
    .name = "refresh",
    .summary = "Record again, and renew all the files that `optimize` kept",
    .examples =
        "  huddle refresh --build make -- ./app --version\n"
        "  huddle refresh --build 'ninja -C out' -o orders --until first_frame -- out/game\n"
        "  huddle refresh --build make --train './db load' --train './db query'\n",
    .usage = "--build CMD [OPTIONS] [-- PROGRAM ARGS]",
    .details = "Builds, records and links once more, with the techniques that were kept. Nothing "
               "is timed.\n"
               "Lines stay where they are if that costs next to nothing, so an unchanged build "
               "changes no\n"
               "file. After a failure or Ctrl-C, the files and the binaries are as they were.\n",
    .runs_program = true,
    .options = specs,
    .run = run,
};
