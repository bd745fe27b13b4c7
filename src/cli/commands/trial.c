#include "base/array.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "cli/print/trial_output.h"

static const double default_budget = 120;

static void add_to_set(struct trial_plan *plan, const char *name, char *command)
{
    EACH (set, plan->sets) {
        if (text_equal(set->name, name)) {
            arrput(set->commands, command);
            return;
        }
    }
    arrput(plan->sets, (struct training_set){must_strdup(name)});
    arrput(arrlast(plan->sets).commands, command);
}

static struct error *add_named_set(struct trial_plan *plan, char *argument)
{
    size_t length =
        strspn(argument, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    char *command = argument + length + (argument[length] == '=');
    if (!length || argument[length] != '=' || !command[strspn(command, " \t")])
        return error_usage("--train-set takes NAME=CMD, with a name of letters, digits, - and _, "
                           "not '%s'",
                           argument);
    AUTO_FREE char *name = must_strndup(argument, length);
    add_to_set(plan, name, command);
    return NULL;
}

static struct error *finish_plan(struct trial_plan *plan, char *const *trainings,
                                 char *const *named_sets)
{
    EACH (command, trainings)
        add_to_set(plan, "train", *command);
    EACH (argument, named_sets)
        TRY(add_named_set(plan, *argument));
    if (!plan->build)
        return error_usage("give your clean build, as in --build 'make clean && make'");
    if (!plan->sets)
        return error_usage("give a command to train on, with --train or --train-set");
    if (!plan->tests)
        EACH (command, plan->sets->commands)
            arrput(plan->tests, *command);
    return NULL;
}

static struct judge_options options = {JUDGE_DEFAULTS};
static struct trial_plan asked = {
    .folder = "huddle-trial", .run_rules = &options.run, .rules = &options.rules};
static char **train_commands, **train_sets; // arrays

static const struct option_spec specs[] = {
    {"build", "CMD", "your build, from clean", .text = &asked.build},
    {"train", "CMD", "a run to take profiles of (repeatable)", .list = &train_commands},
    {"train-set", "NAME=CMD", "the same, with a PGO build for each name (repeatable)",
     .list = &train_sets},
    {"test", "CMD", "a run to time (repeatable; default: the first set's)", .list = &asked.tests},
    {"compiler", "CC", "(repeatable; default: the build's own, and gcc or clang)",
     .list = &asked.compilers},
    {"variant", "NAME", "try only these beside the baseline (a glob; repeatable)",
     .list = &asked.only},
    {"layouts", "N", "links of each variant, to tell luck from gain (default 4)",
     .integer = &options.layouts},
    {"same-output", NULL, "reject a variant that behaves otherwise (the default)",
     .flag = &options.same_output},
    {"explain", NULL, "list PGO's guarded calls even where it does not lose",
     .flag = &asked.always_explain},
    {"output", "DIR", "keeps the variants and profiles (default: huddle-trial)", 'o',
     .text = &asked.folder},
    {"budget", "SECONDS", "stop timing after this long (default 120)", .seconds = &options.budget},
    JUDGE_OPTIONS(options),
    {0},
};

static struct error *run(struct invocation *invocation)
{
    char **operands = invocation->operands;
    AUTO_FREE char *program = operands[0] ? shell_join(operands) : NULL;
    if (program)
        arrput(train_commands, program);
    TRY(finish_plan(&asked, train_commands, train_sets));
    AUTO_ARRAY char **timed = NULL; // they are timed as one
    arrput(timed, asked.tests[0]);
    TRY(judge_options_check_names(&options));
    TRY(judge_options_finish(&options, timed));
    asked.name = options.names[0];
    asked.criteria = options.criteria;
    asked.layouts = options.layouts ?: DEFAULT_LAYOUTS;
    asked.budget = options.budget > 0 ? options.budget : default_budget;

    signals_catch_interrupts();
    CLEANUP(trial) struct trial trial = {&asked};
    TRY(trial_run(&trial));
    say_caveats(&trial.judgement, 1, true);
    json_auto_t *results = trial_json(&trial);
    if (format_is_for_people(options.format))
        trial_print(&trial, options.format);
    else
        print_for_scripts(results, options.format, trial_columns);
    return save_results(results, "huddle trial", options.html);
}

const struct command command_trial = {
    .name = "trial",
    .summary = "Build with PGO, AutoFDO, BOLT and link order, and measure which helps",
    .examples =
        "  huddle trial --build 'make clean && make -j8' --train './app input'\n"
        "  huddle trial --build 'cmake --build out --clean-first' --variant 'pgo*' \\\n"
        "      --train-set 'menu=out/game menu' --train-set 'level=out/game level' \\\n"
        "      --test 'out/game demo' --metric 'pattern:([0-9.]+) fps' --higher-is-better\n",
    .usage = "--build CMD --train CMD... [--test CMD]... [OPTIONS]",
    .details =
        "Runs your clean build once for each variant, swapping the compiler and adding flags on\n"
        "the way, then races the results. Your tree ends up with its ordinary build. Run it\n"
        "again to resume: what was built is kept.\n",
    .runs_program = true,
    .options = specs,
    .run = run,
};
