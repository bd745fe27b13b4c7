#include "base/array.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "cli/output.h"
#include "cli/trial_output.h"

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

static void trial_plan_cleanup(struct trial_plan *plan)
{
    EACH (set, plan->sets) {
        free(set->name);
        arrfree(set->commands);
    }
    arrfree(plan->sets);
    arrfree(plan->tests);
    arrfree(plan->compilers);
    arrfree(plan->only);
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(judge_options) struct judge_options options = judge_options_defaults();
    CLEANUP(trial_plan)
    struct trial_plan plan = {
        .folder = "huddle-trial", .run_rules = &options.run, .rules = &options.rules};
    AUTO_ARRAY char **trainings = NULL;
    AUTO_ARRAY char **named_sets = NULL;
    const struct option_spec specs[] = {
        {"build", "CMD", "your build, from clean", .text = &plan.build},
        {"train", "CMD", "a run to take profiles of (repeatable)", .list = &trainings},
        {"train-set", "NAME=CMD", "the same, with a PGO build for each name (repeatable)",
         .list = &named_sets},
        {"test", "CMD", "a run to time (repeatable; default: the first set's)",
         .list = &plan.tests},
        {"compiler", "CC", "(repeatable; default: the build's own, and gcc or clang)",
         .list = &plan.compilers},
        {"variant", "NAME", "try only these beside the baseline (a glob; repeatable)",
         .list = &plan.only},
        {"layouts", "N", "links of each variant, to tell luck from gain (default 4)",
         .integer = &options.layouts},
        {"same-output", NULL, "reject a variant that behaves otherwise (the default)",
         .flag = &options.same_output},
        {"explain", NULL, "list PGO's guarded calls even where it does not lose",
         .flag = &plan.always_explain},
        {"output", "DIR", "keeps the variants and profiles (default: huddle-trial)", 'o',
         .text = &plan.folder},
        {"budget", "SECONDS", "stop timing after this long (default 120)",
         .seconds = &options.budget},
        JUDGE_OPTIONS(options),
        {0},
    };
    char **operands;
    TRY(options_parse(invocation, specs, &operands));
    AUTO_FREE char *program = operands[0] ? shell_join(operands) : NULL;
    if (program)
        arrput(trainings, program);
    TRY(finish_plan(&plan, trainings, named_sets));
    AUTO_ARRAY char **timed = NULL; // they are timed as one
    arrput(timed, plan.tests[0]);
    TRY(judge_options_finish(&options, timed));
    plan.name = options.names[0];
    plan.criteria = options.criteria;
    plan.layouts = options.layouts ?: DEFAULT_LAYOUTS;
    plan.budget = options.budget > 0 ? options.budget : default_budget;

    signals_catch_interrupts();
    CLEANUP(trial) struct trial trial = {&plan};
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
    .run = run,
};
