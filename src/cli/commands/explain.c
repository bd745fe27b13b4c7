#include "explain/explain.h"

#include "base/array.h"
#include "base/json.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/input_options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/print/explain_output.h"
#include "explain/explanation_json.h"
#include "view/results.h"

#include <math.h>

static const char *const table_names[] = {"phases", "modules", "initializers",
                                          "files",  "advice",  NULL};

static const char *const table_keys[] = {
    "phase ns user_ns kernel_ns wait_ns",
    ("module path used use dlopened loads failed_opens search_ns load_ns relocations "
     "packed_relocations lookups lazy_lookups relocate_ns initializers initialize_ns faults "
     "resident_bytes read_bytes"),
    "module function ns",
    "file ns bytes",
    "action technique most_ns most_bytes",
};

enum {
    LEAST_ROUNDS = 3
};
// Beyond this, the phases and the plain runs cannot both be right.
static const double most_disagreement = 0.15, least_disagreement_ns = 500e3;

static struct {
    struct run_rules run;
    const char *ready, *html;
    bool cold;
    int format, table;
    uint64_t top;
    double budget;
} options = {.table = -1, .budget = 3};

static const struct option_spec specs[] = {
    {"cold", NULL, "drop its files from memory before each run", .flag = &options.cold},
    {"until", "FUNCTION", "end each run when it is first called, within 60 s or --timeout",
     .text = &options.run.record_options.until},
    {"ready", "PATTERN", "or at a line of output (a regular expression)", .text = &options.ready},
    {"prepare", "CMD", "run this before each run, untimed", .text = &options.run.prepare},
    {"timeout", "SECONDS", "fail a longer run", .seconds = &options.run.timeout},
    {"allow-failure", NULL, "accept an exit status other than 0",
     .flag = &options.run.allow_failure},
    {"budget", "SECONDS", "stop timing after this long (default 3)", .seconds = &options.budget},
    OPTION_FORMAT(&options.format),
    {"table", "T", "print all of one: phases, modules, initializers, files or advice",
     .choice = &options.table, .choices = table_names},
    {"top", "N", "rows of each table (default: what fits on a screen)", .integer = &options.top,
     .excludes = "table"},
    {"html", "FILE", "write a page with a waterfall", .text = &options.html},
    OPTION_SYMBOLS(&options.run.record_options.symbols),
    {0},
};

static void show_progress(size_t runs)
{
    progress("explaining: run %zu", runs + 1);
}

static void say_caveats_of(const struct explanation *explanation)
{
    if (explanation->traced_differently)
        warn("it %s while it was traced, unlike before, so the figures may be of other work",
             explanation->traced_differently);
    EACH (figures, explanation->modules)
        if (figures->module->shuts_out)
            warn("%s stops being dumpable, so the figures of modules end there; root would see the "
                 "rest",
                 figures->module->name);
    if (options.cold && !explanation->was_cold)
        warn("these runs were not cold: their files are on a file system in memory, or in use");
    double sum_ns = explanation_phases_ns(explanation),
           gap_ns = fabs(sum_ns - explanation->total_ns);
    if (gap_ns > fmax(most_disagreement * explanation->total_ns, least_disagreement_ns))
        warn("the phases add up to %s, but a plain run takes %s; try a quieter machine or a larger "
             "--budget",
             text_ns(sum_ns).text, text_ns(explanation->total_ns).text);
}

static void print(const struct explanation *explanation, json_t *json)
{
    json_t *rows = json_object_get(json, table_names[MAX(options.table, 0)]);
    if (options.format == FORMAT_JSON)
        json_print(options.table < 0 ? json : rows, stdout);
    else if (options.table < 0 && format_is_for_people(options.format))
        explain_print(explanation, options.format, options.top);
    else
        explain_print_table(rows, table_keys[MAX(options.table, 0)], options.format);
}

static struct error *run(struct invocation *invocation)
{
    char **argv = invocation->operands;
    if (!argv[0])
        return error_usage("name the program to explain, after --");
    AUTO_FREE char *program = NULL;
    TRY(program_find(argv[0], &program));
    TRY(symbol_search_check(&options.run.record_options.symbols));
    if (options.html)
        TRY(output_check(options.html, argv));
    options.run.ready = line_pattern_of(options.ready);
    options.run.input = input_take();
    signals_catch_interrupts();

    AUTO_FREE char *command = shell_join(argv);
    struct explain_request request = {command,        &options.run, options.cold,
                                      options.budget, LEAST_ROUNDS, show_progress};
    CLEANUP(explanation) struct explanation explanation = {0};
    struct error *err = explain(&request, &explanation);
    progress_done();
    TRY(err);
    say_caveats_of(&explanation);
    json_auto_t *json = explanation_json(&explanation);
    print(&explanation, json);
    if (!options.html)
        return NULL;
    TRY(results_save_explanation(json, options.html));
    say("wrote %s", options.html);
    return NULL;
}

const struct command command_explain = {
    .name = "explain",
    .summary = "Where does a start's time and memory go, and what would help?",
    .examples = "  huddle explain -- ffmpeg -version\n"
                "  huddle explain --cold --until first_frame --html start.html -- ./game\n"
                "  huddle explain --ready listening --table modules --format csv -- ./server\n",
    .usage = "[OPTIONS] -- PROGRAM [ARGS]",
    .details =
        "Runs any Linux program many times, and gives its time by phase, what each module costs,\n"
        "the slowest constructors and files, and advice. It needs no symbols, build or root.\n",
    .runs_program = true,
    .options = specs,
    .run = run,
};
