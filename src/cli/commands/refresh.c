#include "optimize/refresh.h"
#include "analyze/table.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/training_options.h"

static struct {
    struct optimize_request request;
    struct training_options training;
    int goal;
} options = {.request = {.output = ".", .links_once = true, .refreshes = true},
             .goal = GOAL_UNKNOWN};

static const struct option_spec specs[] = {
    {"build", "CMD", "your build, as a shell command", .text = &options.request.build},
    {"train", "CMD", "a command to record (repeatable, most important first)",
     .list = &options.training.commands},
    {"output", "DIR", "where the kept files are (default: this folder)", 'o',
     .text = &options.request.output},
    {"goal", "G", "startup, speed or both (default: what the orders were made for)",
     .choice = &options.goal, .choices = goal_names},
    {"rebuild", "CMD", "your clean build, run once if objects lack sections",
     .text = &options.request.clean_build},
    {"yes", NULL, "recompile the objects that lack them without asking", 'y',
     .flag = &options.request.may_recompile},
    RECORDING_OPTIONS(options.training, NULL),
    OPTION_SYMBOLS(&options.training.run.record_options.symbols),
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

static struct error *run(struct invocation *invocation)
{
    struct optimize_request *request = &options.request;
    AUTO_FREE char *command = shell_join(invocation->operands);
    if (invocation->operands[0])
        arrput(options.training.commands, command);
    if (!request->build)
        return error_usage("name your build with --build CMD");
    if (!options.training.commands)
        return error_usage("name a command to record, with --train CMD or after --");
    TRY(symbol_search_check(&options.training.run.record_options.symbols));
    training_options_finish(&options.training);
    request->trainings = options.training.commands;
    request->goal = (enum goal)options.goal;
    request->run = &options.training.run;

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
