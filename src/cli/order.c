#include "analyze/table.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/options.h"
#include "link/plan.h"

static const char *const linker_names[] = {"lld", "gold", "ld", NULL};

static struct error *read_captures(char *const *paths, struct profile **profiles)
{
    for (char *const *path = paths; *path; path++) {
        arrput(*profiles, (struct profile){0});
        TRY(capture_read(*path, &arrlast(*profiles)));
        if (arrlast(*profiles).first_calls)
            continue;
        struct error *err =
            error_hint(error_new("%s holds no calls", *path),
                       "record a program that you built; for a system library, add --module");
        if (!paths[1])
            return err;
        warn_of(err);
    }
    return NULL;
}

static void add_prediction(struct table *table, uint64_t before, uint64_t after, uint64_t floor)
{
    table_text(table, "%s -> %s (%s)", text_count(before).text, text_count(after).text,
               text_count(floor).text);
}

static void print_prediction(const struct planned_module *plan, const char *folder)
{
    CLEANUP(table) struct table table = {0};
    table_column(&table, "Order file", false);
    table_column(&table, "Functions", true);
    table_column(&table, "Code", true);
    table_column(&table, "4 KiB pages", true);
    table_column(&table, "64 KiB windows", true);
    EACH (planned, plan) {
        const struct order *order = &planned->order;
        AUTO_FREE char *path = plan_file_path(folder, planned->name, &linker_lld);
        table_text(&table, "%s", path);
        table_text(&table, "%s", text_count(order->function_count).text);
        table_text(&table, "%s", text_bytes((double)order->bytes).text);
        add_prediction(&table, order->before.pages, order->after.pages, order->floor.pages);
        add_prediction(&table, order->before.windows, order->after.windows, order->floor.windows);
    }
    table_print(&table, FORMAT_TEXT, stdout);
    puts("Pages and windows touched are predictions: before -> after (floor).");
}

static void print_flags(const struct planned_module *plan, const struct linker *linker,
                        const char *folder)
{
    printf(
        "\nCompile with -ffunction-sections. Then run your build under `huddle relink`, or link\n");
    EACH (planned, plan) {
        AUTO_FREE char *path = plan_file_path(folder, planned->name, linker);
        AUTO_STRINGS char **flags = linker_driver_flags(linker, path);
        AUTO_FREE char *line = shell_join_array(flags);
        AUTO_FREE char *text = text_format("  %s with %s: %s\n", planned->name, linker->name, line);
        terminal_put(stdout, text);
    }
}

static struct error *run(struct invocation *invocation)
{
    const char *folder = ".";
    int goal = GOAL_BOTH, linker_choice = 0;
    bool no_predict = false;
    AUTO_ARRAY char **binaries = NULL;
    AUTO_ARRAY char **symbols = NULL;
    const struct option_spec specs[] = {
        {"output", "DIR", "where the order files go (default: this folder)", 'o', .text = &folder},
        OPTION_GOAL(&goal),
        {"linker", "L", "also write the form for gold or ld (default: lld)",
         .choice = &linker_choice, .choices = linker_names},
        {"binary", "FILE", "order this build, which may be newer (repeatable)", .list = &binaries},
        OPTION_SYMBOLS(&symbols),
        {"no-predict", NULL, "list only functions that ran, as is always so for first calls",
         .flag = &no_predict},
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    if (!captures[0])
        return error_usage("name at least one capture");
    TRY(options_check_symbols(symbols));
    TRY(folder_check_writable(folder));

    CLEANUP(profiles) struct profile *profiles = NULL;
    TRY(read_captures(captures, &profiles));
    CLEANUP(plan) struct planned_module *plan = NULL;
    TRY(plan_make(&(struct plan_inputs){profiles, binaries, symbols}, &plan));
    if (goal == GOAL_SPEED)
        warn("these captures have no call counts, so the order is by first call, as for start-up");

    const struct linker *linker = linker_named(linker_names[linker_choice]);
    TRY(plan_write(plan, linker, folder));
    print_prediction(plan, folder);
    print_flags(plan, linker, folder);
    return NULL;
}

const struct command command_order = {
    .name = "order",
    .summary = "Write a link order file for each module",
    .examples = "  huddle order start.hud\n"
                "  huddle order menu.hud level.hud -o orders --linker gold\n"
                "  huddle order last-week.hud --binary build/game\n",
    .usage = "CAPTURE... [OPTIONS]",
    .details =
        "Writes <Module>.linkorder.txt with the functions in order of first call, and predicts\n"
        "how many pages they touch. Name the most important capture first.\n",
    .run = run,
};
