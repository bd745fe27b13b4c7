#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "cli/print/optimize_output.h"
#include "view/results.h"

#include <strings.h>

static const double default_budget = 60;

static struct {
    struct optimize_request request;
    struct judge_options judging;
    char **trainings, **tests, **accepted, **without; // arrays
    int goal;
} options = {.request.output = ".", .judging = {JUDGE_DEFAULTS}};

// Start-up is timed cold too, and memory counts. If memory is the metric, time can only veto.
static void add_criteria(struct judge_options *judging, enum goal goal)
{
    struct criterion main = judging->criteria[0];
    if (!judging->cold && !judging->warm && main.metric == METRIC_WALL_TIME && goal != GOAL_SPEED)
        arrput(judging->criteria, ((struct criterion){METRIC_WALL_TIME, .is_cold = true}));
    arrput(judging->criteria, main.metric == METRIC_PEAK_RSS
                                  ? ((struct criterion){METRIC_WALL_TIME, main.is_cold, true})
                                  : ((struct criterion){METRIC_PEAK_RSS, main.is_cold}));
}

static struct error *read_techniques(const char *option, char *const *lists, technique_set *named,
                                     bool *has_all)
{
    EACH (list, lists) {
        AUTO_FREE char *copy = must_strdup(*list);
        for (char *rest, *name = strtok_r(copy, ", ", &rest); name;
             name = strtok_r(NULL, ", ", &rest)) {
            enum technique_id id = technique_named(name);
            AUTO_FREE char *names = technique_names(ALL_TECHNIQUES);
            if (has_all && !strcasecmp(name, "all"))
                *has_all = true;
            else if (id == TECHNIQUE_COUNT)
                return error_hint(error_usage("--%s: there is no technique `%s`", option, name),
                                  "choose among %s%s", names, has_all ? "; or say all" : "");
            else
                *named |= TECHNIQUE_BIT(id);
        }
    }
    return NULL;
}

static struct error *choose_techniques(struct optimize_request *request)
{
    bool accepts_all = false;
    TRY(read_techniques("accept", options.accepted, &request->named, &accepts_all));
    TRY(read_techniques("without", options.without, &request->without, NULL));
    request->accepted = accepts_all ? ALL_TECHNIQUES : request->named;
    AUTO_FREE char *both = technique_names(request->named & request->without);
    if (*both)
        return error_usage("both --accept and --without name %s", both);
    return request->without == ALL_TECHNIQUES ? error_usage("--without leaves no technique to try")
                                              : NULL;
}

static struct error *finish_request(void)
{
    struct optimize_request *request = &options.request;
    struct judge_options *judging = &options.judging;
    if (!request->build)
        return error_usage("name your build with --build CMD");
    if (!options.trainings)
        return error_usage("name a command to record, with --train CMD or after --");
    TRY(choose_techniques(request));
    request->trainings = options.trainings;
    request->tests = options.tests ?: options.trainings;
    request->goal = options.goal;
    TRY(judge_options_finish(judging, request->tests));
    add_criteria(judging, request->goal);
    request->names = judging->names;
    request->run = &judging->run;
    request->rules = &judging->rules;
    request->criteria = judging->criteria;
    request->layouts = judging->layouts;
    request->budget = judging->budget > 0 ? judging->budget : default_budget;
    return NULL;
}

// It shows the relinked modules, so it is drawn while they are in place and the originals stashed.
static struct error *save_page(const struct optimization *job, json_t *results, const char *html,
                               char **out)
{
    const struct optimize_request *request = job->request;
    AUTO_FREE char *name = text_format("%s.layout.html", job->builds.plan->name);
    AUTO_FREE char *path = html ? must_strdup(html) : path_join(request->output, name);
    if (!html)
        TRY(folder_create(request->output, 0777));
    TRY(results_save_with_layout(results, &job->training.profile, job->builds.plan,
                                 job->builds.stash, &request->run->record_options.symbols, path));
    *out = TAKE(path);
    return NULL;
}

static void print(const struct optimization *job, json_t *results, enum format format)
{
    if (format_is_for_people(format)) {
        if (!job->misbehaves)
            optimize_print(job, format);
        return;
    }
    print_for_scripts(results, format, (const char *[]){"kept", NULL});
    AUTO_FREE char *recipe = job->rejection ? NULL : optimize_recipe(job);
    if (recipe)
        terminal_put(stderr, recipe);
    else if (!job->misbehaves)
        say("the original is restored, as %s", job->rejection);
}

static struct error *optimize(void)
{
    CLEANUP(optimization) struct optimization job = {&options.request};
    TRY(optimize_decide(&job));
    json_auto_t *results = optimize_json(&job);
    AUTO_FREE char *page = NULL;
    if (!job.misbehaves)
        warn_of(error_context(save_page(&job, results, options.judging.html, &page),
                              "there is no page of the layout"));
    TRY(optimize_conclude(&job));

    say_caveats(job.judgements, arrlenu(job.judgements), !job.is_sliver);
    print(&job, results, options.judging.format);
    if (page)
        say("to see the layout%s, open %s", job.judgements ? " and every timed run" : "", page);
    if (!job.misbehaves)
        return NULL;
    return error_hint(
        error_new("the relinked program is not kept: %s", job.rejection),
        "the original is back; leave out what may differ, such as a build's stamp, with "
        "--ignore, reset state between runs with --prepare, or look for code that "
        "depends on function addresses");
}

static const struct option_spec specs[] = {
    {"build", "CMD", "your build, as a shell command", .text = &options.request.build},
    {"train", "CMD", "a command to record (repeatable, most important first)",
     .list = &options.trainings},
    {"test", "CMD", "a command to time (repeatable; default: those recorded)",
     .list = &options.tests},
    {"rebuild", "CMD", "your clean build, run once if objects lack sections",
     .text = &options.request.clean_build},
    {"yes", NULL, "recompile the objects that lack them without asking", 'y',
     .flag = &options.request.may_recompile},
    OPTION_GOAL(&options.goal),
    {"accept", "NAMES", "apply these techniques despite their price, or `all`",
     .list = &options.accepted},
    {"without", "NAMES", "do not try these techniques", .list = &options.without},
    {"link-once", NULL, "link only the likely set of techniques, where links are slow",
     .flag = &options.request.links_once},
    {"budget", "SECONDS", "for all the timing (default 60)", .seconds = &options.judging.budget},
    {"layouts", "N", "of old and new, to tell luck from gain (default 4)",
     .integer = &options.judging.layouts},
    {"output", "DIR", "where the order files go (default: this folder)", 'o',
     .text = &options.request.output},
    JUDGE_OPTIONS(options.judging),
    {"exclude", "NAME", "leave these functions unrecorded (a glob; repeatable)",
     .list = &options.judging.run.record_options.excluded},
    {0},
};

static struct error *run(struct invocation *invocation)
{
    char **argv = invocation->operands;
    AUTO_FREE char *command = shell_join(argv);
    if (argv[0])
        arrput(options.trainings, command);
    TRY(finish_request());
    signals_catch_interrupts();
    return optimize();
}

const struct command command_optimize = {
    .name = "optimize",
    .summary = "Record, order, relink and measure; keep the result if it is better",
    .examples = "  huddle optimize --build make -- ./cc1 -O0 hello.i\n"
                "  huddle optimize --build 'ninja -C out' --until first_frame -- out/game\n"
                "  huddle optimize --build 'cargo build --release' --ready listening -- "
                "target/release/api\n"
                "  huddle optimize --build make --rebuild 'make clean all' --train './db load' "
                "--test './db query'\n",
    .usage = "--build CMD [OPTIONS] [-- PROGRAM ARGS]",
    .details =
        "Keeps the relinked modules if they behave as the originals do, and cold time, warm time\n"
        "or peak RSS is proven better while none is proven worse. Otherwise, and after a failure\n"
        "or Ctrl-C, the originals are put back.\n"
        "The techniques functions, data and read-ahead have no price, and are applied if proven.\n"
        "packed-relocations, unused-libraries, symbolic, no-pie, blocks and huge-pages have one,\n"
        "unless the module pays it already, and are measured and offered until you accept them.\n",
    .runs_program = true,
    .options = specs,
    .run = run,
};
