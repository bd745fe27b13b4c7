#include "base/array.h"
#include "base/clock.h"
#include "base/signals.h"
#include "cli/compare_output.h"
#include "cli/output.h"

static const double default_budget = 20;
enum {
    MOST_COMMANDS = 26, // one for each letter
};

static struct error *run(struct invocation *invocation)
{
    CLEANUP(timing_options) struct timing_options options = timing_defaults();
    struct comparison_plan plan = {.run_rules = &options.run, .label = "comparing"};
    int format = FORMAT_TEXT;
    const char *html = NULL;
    const struct option_spec specs[] = {
        {"cold", NULL, "evict the program and its libraries before each run",
         .flag = &plan.is_cold},
        {"budget", "SECONDS", "stop timing after this long (default 20)",
         .seconds = &options.budget},
        OPTION_FORMAT(&format),
        OPTION_HTML(&html),
        METRIC_OPTIONS(options),
        TIMING_OPTIONS(options),
        {0},
    };
    char **operands;
    TRY(options_parse(invocation, specs, &operands));
    AUTO_ARRAY char **commands = NULL;
    for (char **operand = operands; *operand; operand++)
        arrput(commands, *operand);
    if (arrlen(commands) < 2 || arrlen(commands) > MOST_COMMANDS)
        return error_usage("give from 2 to %d commands, each as one quoted argument",
                           MOST_COMMANDS);
    EACH (command, commands)
        if (!(*command)[strspn(*command, " \t")])
            return error_usage("command %c is empty", (char)('A' + (command - commands)));
    TRY(timing_options_finish(&options));
    if (html)
        TRY(output_check(html, NULL));

    plan.commands = commands;
    plan.rules = timing_rules(&options, arrlenu(commands) - 1);
    plan.rules.deadline = deadline_after(options.budget > 0 ? options.budget : default_budget);
    plan.rules.decides[deciding_metric(&options.run)] = true;
    signals_catch_interrupts();
    CLEANUP(comparison) struct comparison comparison = {0};
    TRY(comparison_run(&plan, &comparison));
    comparison_say_caveats(&comparison);
    compare_print(&plan, &comparison, format);
    return save_results(compare_json(&plan, &comparison), "huddle compare", html);
}

const struct command command_compare = {
    .name = "compare",
    .summary = "Is B faster than A?",
    .examples =
        "  huddle compare './app.old input' './app input'\n"
        "  huddle compare --cold --format json old/game new/game --until first_frame\n"
        "  huddle compare --metric 'pattern:([0-9.]+) fps' --higher-is-better old/game new/game\n"
        "  huddle compare --ready 'listening on' --prepare 'rm -rf state' old/server new/server\n",
    .usage = "[OPTIONS] CMD_A CMD_B...",
    .details =
        "Runs the shell commands in rounds, in random order, and stops as soon as each is proven\n"
        "faster than, slower than or equivalent to the first. To see how noisy this machine is,\n"
        "compare a command with itself.\n",
    .run = run,
};
