#include "analyze/table.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "link/plan.h"
#include "symbols/host_path.h"
#include "symbols/windows_search.h"

static const char *const linker_names[] = {"lld",  "gold",     "ld",   "link",
                                           "msvc", "lld-link", "ld64", NULL};

static void add_change(struct table *table, uint64_t before, uint64_t after, uint64_t floor)
{
    table_text(table, "%s -> %s (%s)", text_count(before).text, text_count(after).text,
               text_count(floor).text);
}

static void print_table(const struct planned_module *plan, const char *folder)
{
    CLEANUP(table) struct table table = {0};
    table_column(&table, "Order file", false);
    table_column(&table, "Algorithm", false);
    table_column(&table, "Functions", true);
    table_column(&table, "Code", true);
    table_column(&table, "Predicted", true);
    table_column(&table, "4 KiB pages", true);
    table_column(&table, "64 KiB windows", true);
    EACH (planned, plan) {
        const struct order *order = &planned->order;
        AUTO_FREE char *path = plan_file_path(folder, planned->name, &linker_lld);
        table_text(&table, "%s", path);
        table_text(&table, "%s", order->algorithm);
        table_text(&table, "%s", text_count(order->function_count).text);
        table_text(&table, "%s", text_bytes((double)order->bytes).text);
        table_text(&table, "%s", text_count(order->predicted_count).text);
        add_change(&table, order->before.pages, order->after.pages, order->floor.pages);
        add_change(&table, order->before.windows, order->after.windows, order->floor.windows);
    }
    table_print(&table, FORMAT_TEXT, stdout);
    puts("Pages and windows are those of the code that ran: before -> after (floor).\n");
}

// Less than this is lost in the noise of any measurement.
static bool is_a_gain(double before, double after, double least)
{
    return before - after >= MAX(least, 0.05 * before);
}

static void print_expectation(const struct planned_module *planned)
{
    const struct order *order = &planned->order;
    struct layout_cost before = order->cost_before, after = order->cost_after;
    AUTO_FREE char *text = NULL;
    bool saw_all = planned->workload.traces != NULL; // samples miss most of what a run maps
    if (saw_all && is_a_gain(before.windows, after.windows, 1))
        text_append(&text, "%s: expect a run to map %s of code instead of %s.\n", planned->name,
                    text_bytes(after.windows * WINDOW_BYTES).text,
                    text_bytes(before.windows * WINDOW_BYTES).text);
    if (is_a_gain(before.tlb_misses, after.tlb_misses, 0.01))
        text_append(&text, "%s: expect %.0f%% fewer misses in the instruction TLB.\n",
                    planned->name, 100 * (1 - after.tlb_misses / before.tlb_misses));
    if (!text && is_a_gain(before.windows, after.windows, 1))
        text_append(&text, "%s: expect a run to map less code; samples cannot tell how much.\n",
                    planned->name);
    if (!text && order->before.windows <= 2)
        text_append(&text, "%s: expect no gain, as the code that ran already fits in %s page%s.\n",
                    planned->name, text_count(order->before.pages).text,
                    plural(order->before.pages));
    if (!text)
        text_append(&text, "%s: expect no gain, as the code that ran is already close together.\n",
                    planned->name);
    terminal_put(stdout, text);
}

static void print_flags(const struct planned_module *plan, const char *folder)
{
    EACH (planned, plan) {
        const struct linker *linker = planned->linker;
        if (planned == plan || linker != planned[-1].linker)
            printf("\n%s\n", linker->advice
                                 ?: "Compile with -ffunction-sections. Then run your build under "
                                    "`huddle relink`, or link");
        AUTO_FREE char *path = plan_file_path(folder, planned->name, linker);
        AUTO_STRINGS char **flags = linker_driver_flags(linker, path);
        AUTO_FREE char *line = shell_join_array(flags);
        AUTO_FREE char *text = text_format("  %s with %s: %s\n", planned->name, linker->name, line);
        terminal_put(stdout, text);
    }
}

static const struct linker *chosen_linker(int choice)
{
    if (choice < 0)
        return NULL;
    return text_equal(linker_names[choice], "msvc") ? &linker_msvc
                                                    : linker_named(linker_names[choice]);
}

static bool is_place_of_symbols(const char *operand)
{
    AUTO_FREE char *path = host_path(operand);
    const char *extension = strrchr(path, '.') ?: "";
    return path_is_folder(path) || !strcasecmp(extension, ".pdb") || !strcasecmp(extension, ".map");
}

// As in PGOLite, the folders of PDBs may follow the captures.
static void take_trailing_places(char **operands, char ***places)
{
    size_t first = 1;
    for (size_t i = 1; operands[i]; i++)
        if (!is_place_of_symbols(operands[i]))
            first = i + 1;
    for (size_t i = first; operands[i]; i++)
        arrput(*places, operands[i]);
    operands[first] = NULL;
}

static struct error *run(struct invocation *invocation)
{
    const char *folder = ".";
    int goal = GOAL_BOTH, algorithm = ALGORITHM_AUTO, linker_choice = -1;
    bool no_predict = false, ignores_symbol_path = false;
    CLEANUP(input_options) struct input_options inputs = {0};
    const struct option_spec specs[] = {
        {"output", "DIR", "where the order files go (default: this folder)", 'o', .text = &folder},
        OPTION_GOAL(&goal),
        {"linker", "L", "lld, gold, ld, link (or msvc), lld-link or ld64 (default: by platform)",
         .choice = &linker_choice, .choices = linker_names},
        {"binary", "FILE", "order this build, which may be newer (repeatable)",
         .list = &inputs.binaries},
        OPTIONS_FOR_INPUTS(&inputs),
        OPTION_IGNORE_SYMBOL_PATH(&ignores_symbol_path),
        {"no-predict", NULL, "list only functions that ran", .flag = &no_predict},
        {"algorithm", "A", "first-call, balanced, groups, c3, cdsort or blend (default: auto)",
         .choice = &algorithm, .choices = algorithm_names},
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    if (!captures[0])
        return error_usage("name at least one capture");
    take_trailing_places(captures, &inputs.symbols);
    if (ignores_symbol_path)
        unsetenv(NT_SYMBOL_PATH);
    TRY(folder_check_writable(folder));

    CLEANUP(profile) struct profile profile = {0};
    TRY(inputs_merge(captures, &inputs, &profile));
    if ((goal == GOAL_SPEED || algorithm_needs_calls(algorithm)) && !profile.calls &&
        !profile.samples)
        warn_of(error_hint(
            error_new("these captures have no call counts, so the order is as for start-up"),
            "record with --mode calls or --mode samples"));
    CLEANUP(plan) struct planned_module *plan = NULL;
    TRY(plan_make(&(struct plan_inputs){&profile, inputs.binaries, inputs.symbols, goal, algorithm,
                                        no_predict, chosen_linker(linker_choice)},
                  &plan));

    TRY(plan_write(plan, NULL, folder));
    print_table(plan, folder);
    EACH (planned, plan)
        print_expectation(planned);
    print_flags(plan, folder);
    return NULL;
}

const struct command command_order = {
    .name = "order",
    .summary = "Write a link order file for each module",
    .examples = "  huddle order start.hud\n"
                "  huddle order menu.hud level.hud -o orders --linker gold\n"
                "  huddle order calls/*.hud --goal speed --normalize\n"
                "  huddle order last-week.hud --binary build/game\n"
                "  huddle order a.hud b.hud -ignoreNTSymbolPath -o orders 'C:\\game\\pdbs'\n",
    .usage = "CAPTURE... [OPTIONS] [PDBDIR...]",
    .details =
        "Writes <Module>.linkorder.txt: the functions that ran, then those that other inputs are\n"
        "likely to need. Says what gain to expect. Ordering for speed takes calls or samples.\n",
    .run = run,
};
