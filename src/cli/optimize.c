#include "cli/optimize.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "cli/recipe.h"
#include "link/summary.h"
#include "link/swap.h"
#include "view/results.h"

static const double default_budget = 60;

static void optimization_cleanup(struct optimization *job)
{
    stash_undo(job->stash);
    arrfree(job->trainings);
    arrfree(job->tests);
    timing_options_cleanup(&job->timing);
    scratch_cleanup(&job->twins);
    scratch_cleanup(&job->scratch);
    plan_cleanup(&job->plan);
    profile_cleanup(&job->profile);
    relink_cleanup(&job->relink);
    strings_cleanup(&job->replaced);
    json_decref(job->results);
}

static struct error *order(struct optimization *job)
{
    TRY(plan_make(&(struct plan_inputs){&job->profile, .symbols = job->timing.run.selection.symbols,
                                        .goal = job->goal},
                  &job->plan));
    EACH (planned, job->plan)
        say("%s: %s functions ran, %s spread over %s page%s; in order they need %s", planned->name,
            text_count(planned->order.function_count).text,
            text_bytes((double)planned->order.bytes).text,
            text_count(planned->order.before.pages).text, plural(planned->order.before.pages),
            text_count(planned->order.after.pages).text);
    return NULL;
}

static struct error *check_behaviour(struct optimization *job)
{
    struct proof_plan plan = proof_plan_of(job);
    if (job->tests)
        TRY(proof_check_behaviour(&plan, STAND_IN_OLD, job->best, job->trainings));
    double start = clock_now();
    TRY(proof_check_behaviour(&plan, STAND_IN_OLD, job->best, plan.tests));
    job->pass_seconds = (clock_now() - start) / 2;
    return NULL;
}

static struct error *prove(struct optimization *job, const struct offer_trial *offers,
                           char **objection)
{
    struct proof_plan plan = proof_plan_of(job);
    plan.builds[0] = STAND_IN_OLD;
    plan.builds[1] = job->best;
    plan.build_count = 2;
    plan.seconds = job->seconds_left - offers_seconds(job, offers);
    CLEANUP(proof) struct test_proof *proofs = NULL;
    TRY(proof_measure(&plan, "old against new", &job->seconds_left, &proofs));
    proof_say_caveats(proofs);
    proof_print(proofs);
    job->results = proof_json(proofs);
    fflush(stdout);
    *objection = proof_objection(proofs, 1);
    return NULL;
}

static struct error *judge(struct optimization *job, struct offer_trial **offers, char **objection)
{
    *objection = relinks_objection(job);
    TRY(check_behaviour(job));
    *offers = offers_select(job);
    if (!*objection) {
        TRY(race_contenders(job));
        TRY(prove(job, *offers, objection));
    }
    TRY(offers_try(job, *offers, !*objection));
    return *objection ? NULL : relinks_return_to_best(job);
}

// It shows the modules that are in place, so it is drawn before the originals go back. It waits in
// the scratch folder until the user's build has run for the last time.
static struct error *draw_page(const struct optimization *job, char **out)
{
    AUTO_FREE char *name = text_format("%s.layout.html", job->plan->name);
    AUTO_FREE char *path = path_join(job->scratch, name);
    TRY(swap_to(job->replaced, job->best));
    TRY(results_save_with_layout(job->results, &job->profile, job->plan,
                                 job->timing.run.selection.symbols, path));
    *out = TAKE(path);
    return NULL;
}

static struct error *leave_page(const struct optimization *job, const char *page)
{
    AUTO_FREE char *path = path_join(job->output, path_name(page));
    TRY(folder_create(job->output, 0777));
    TRY(file_copy(page, path));
    say("to see the layout%s, open %s", job->results ? " and every timed run" : "", path);
    return NULL;
}

static struct error *keep(struct optimization *job)
{
    TRY(plan_write(job->plan, &linker_lld, job->output));
    AUTO_FREE char *folder = path_resolve(job->output);
    AUTO_ARRAY struct recipe_module *modules = NULL;
    AUTO_STRINGS char **forms = NULL;
    AUTO_ARRAY char **names = NULL;
    EACH (planned, job->plan) {
        const struct link_report *report = report_of(job, planned);
        const struct linker *linker = linker_named(report->linker);
        arrput(forms, plan_file_path(folder, planned->name, linker));
        if (linker->option)
            TRY(file_copy(report->form_path, arrlast(forms)));
        arrput(modules, ((struct recipe_module){planned->path, arrlast(forms), linker, report}));
        arrput(names, (char *)path_short(planned->path));
    }
    TRY(swap_to(job->replaced, STAND_IN_AS_BUILT));
    stash_commit(job->stash);

    AUTO_FREE char *kept = text_list(names, 8);
    printf("\n%sKept the relinked ", terminal_style(stdout, STYLE_GOOD));
    terminal_put(stdout, kept);
    printf(".%s The next link without the order undoes it.\n", terminal_style(stdout, STYLE_PLAIN));
    AUTO_FREE char *recipe = recipe_text(job->builds.build, job->output, modules);
    terminal_put(stdout, recipe);
    return NULL;
}

static void restore(struct optimization *job)
{
    stash_undo(TAKE(job->stash));
    if (job->offer_built && signals_pending())
        warn(
            "what your build makes from the modules, such as a package, may have %s; make it again",
            job->offer_built);
    if (!job->replaced || signals_pending())
        return;
    say("building once more, so that nothing is left of the relink: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    warn_of(relink_refresh_products(&job->relink, argv, STDERR_FILENO));
}

static void give_up(const struct optimization *job, const char *objection)
{
    printf("\n%sNo proven gain:%s ", terminal_style(stdout, STYLE_WARNING),
           terminal_style(stdout, STYLE_PLAIN));
    terminal_put(stdout, objection);
    puts(".");
    EACH (planned, job->plan) {
        AUTO_FREE char *obstacle = link_obstacle(report_of(job, planned));
        if (obstacle)
            printf("Not all of the order could be applied: %s.\n", obstacle);
    }
    puts("The original is restored.");
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(optimization)
    struct optimization job = {.output = ".", .timing = timing_defaults()};
    const struct option_spec specs[] = {
        {"build", "CMD", "your build, as a shell command", .text = &job.builds.build},
        {"train", "CMD", "a command to record (repeatable, most important first)",
         .list = &job.trainings},
        {"test", "CMD", "a command to time (repeatable; default: those recorded)",
         .list = &job.tests},
        {"rebuild", "CMD", "your clean build, run once if -ffunction-sections is lacking",
         .text = &job.builds.clean_build},
        {"yes", NULL, "recompile the objects that lack it without asking", 'y',
         .flag = &job.builds.is_agreed},
        OPTION_GOAL(&job.goal),
        {"link-once", NULL, "try no other orders and no offers, where links are slow",
         .flag = &job.links_once},
        {"budget", "SECONDS", "for all the timing (default 60)", .seconds = &job.timing.budget},
        {"output", "DIR", "where the order files go (default: this folder)", 'o',
         .text = &job.output},
        TIMING_OPTIONS(job.timing),
        {"exclude", "NAME", "set no breakpoint in these functions (a glob; repeatable)",
         .list = &job.timing.run.selection.excluded},
        {0},
    };
    char **argv;
    TRY(options_parse(invocation, specs, &argv));
    AUTO_FREE char *command = shell_join(argv);
    if (argv[0])
        arrput(job.trainings, command);
    if (!job.builds.build)
        return error_usage("name your build with --build CMD");
    if (!job.trainings)
        return error_usage("name a command to record, with --train CMD or after --");
    TRY(timing_options_finish(&job.timing));
    job.budget = job.seconds_left = job.timing.budget > 0 ? job.timing.budget : default_budget;

    signals_catch_interrupts();
    TRY(training_check_early(&job));
    TRY(training_build(&job));
    TRY(training_record(&job));
    TRY(order(&job));
    TRY(relinks_make_first(&job));
    CLEANUP(offers) struct offer_trial *offers = NULL;
    AUTO_FREE char *objection = NULL;
    struct error *err = judge(&job, &offers, &objection);
    AUTO_FREE char *page = NULL;
    if (!err)
        warn_of(error_context(draw_page(&job, &page), "there is no page of the layout"));
    if (err || objection)
        restore(&job);
    TRY(err);
    TRY(signals_check());
    if (objection)
        give_up(&job, objection);
    else
        TRY(keep(&job));
    if (page)
        warn_of(leave_page(&job, page));
    return offers_present(&job, offers);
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
        "Keeps the relinked modules if cold time, warm time or peak RSS is proven better and none\n"
        "is proven worse. Otherwise, and after a failure or Ctrl-C, the originals are put back.\n"
        "Other link options that would pay are measured and offered, but never applied.\n",
    .runs_program = true,
    .run = run,
};
