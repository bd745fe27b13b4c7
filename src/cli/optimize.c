#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "capture/merge.h"
#include "capture/naming.h"
#include "cli/link_summary.h"
#include "cli/proof.h"
#include "cli/rebuild.h"
#include "cli/recipe.h"
#include "link/plan.h"
#include "link/swap.h"
#include "record/tracer.h"

// One page comes and goes with where the block of code happens to start.
enum {
    LEAST_PAGES_SAVED = 2
};

struct optimization {
    // What the user asked for.
    struct rebuild_plan builds;
    char **trainings, **tests; // arrays of borrowed commands
    const char *output;
    int goal;
    struct timing_options timing;

    // What each step leaves for the next.
    struct profile profile; // of all the training runs
    char *orders_folder;
    struct planned_module *plan; // in the end, only the modules that were relinked
    struct relink relink;
    struct stash *stash;
    char **replaced; // array: their files
};

static void optimization_cleanup(struct optimization *job)
{
    stash_undo(job->stash);
    arrfree(job->trainings);
    arrfree(job->tests);
    timing_options_cleanup(&job->timing);
    scratch_cleanup(&job->orders_folder);
    plan_cleanup(&job->plan);
    profile_cleanup(&job->profile);
    relink_cleanup(&job->relink);
    strings_cleanup(&job->replaced);
}

// A program that is not there yet is for the build to make.
static struct error *check_early(const struct optimization *job)
{
    TRY(folder_check_writable(job->output));
    TRY(relink_check_installation());
    TRY(attach_check_allowed());
    EACH (command, job->trainings) {
        AUTO_FREE char *program = command_program(*command);
        CLEANUP(profile) struct profile unused = {0};
        CLEANUP(catalog) struct catalog catalog = {&job->timing.run.selection, &unused};
        if (program && path_exists(program))
            TRY(catalog_admit_program(&catalog, program));
    }
    return NULL;
}

// Otherwise an edit that was waiting to be built would count as the relink's doing.
static struct error *bring_up_to_date(const struct optimization *job)
{
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    AUTO_STRINGS char **programs = NULL;
    EACH (command, job->trainings) {
        AUTO_FREE char *program = command_program(*command);
        if (program && strchr(program, '/'))
            arrput(programs, path_resolve(program));
    }
    EACH (program, programs)
        if (!path_is_system(*program))
            TRY(stash_copy(stash, *program));

    say("building: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(build_run(argv, NULL, STDERR_FILENO));
    stash_commit(stash);
    return NULL;
}

static struct error *record(struct optimization *job)
{
    const struct run_rules *rules = &job->timing.run;
    CLEANUP(namer) struct namer namer = {rules->selection.symbols};
    CLEANUP(merger) struct merger *merger = merger_new();
    EACH (command, job->trainings) {
        say("recording: %s", *command);
        CLEANUP(profile) struct profile profile = {0};
        CLEANUP(catalog) struct catalog catalog = {&rules->selection, &profile};
        AUTO_FREE char *program = command_program(*command);
        if (program)
            TRY(catalog_admit_program(&catalog, program));
        TRY(run_prepare(rules));
        struct run_result ignored;
        TRY(run_command(&(struct run_plan){*command, rules, &catalog}, &ignored));
        TRY(namer_name(&namer, &profile));
        merger_add(merger, &profile, 1);
    }
    job->profile = merger_finish(merger);
    return NULL;
}

static struct error *order(struct optimization *job)
{
    TRY(plan_make(&(struct plan_inputs){&job->profile, .symbols = job->timing.run.selection.symbols,
                                        .goal = job->goal},
                  &job->plan));
    EACH (planned, job->plan)
        say("%s: %s functions ran, %s spread over %s pages; in order they need %s", planned->name,
            text_count(planned->order.function_count).text,
            text_bytes((double)planned->order.bytes).text,
            text_count(planned->order.before.pages).text,
            text_count(planned->order.after.pages).text);
    TRY(folder_create_scratch(&job->orders_folder));
    return plan_write(job->plan, &linker_lld, job->orders_folder);
}

static const struct link_target *target_of(const struct optimization *job,
                                           const struct planned_module *planned)
{
    const struct link_target *target = job->relink.targets;
    while (!text_equal(target->name, planned->name))
        target++;
    return target;
}

static const struct link_report *report_of(const struct optimization *job,
                                           const struct planned_module *planned)
{
    return relink_report_for(&job->relink, target_of(job, planned));
}

static bool was_replaced(const struct optimization *job, const char *path)
{
    const char *original = stash_original(job->stash, path);
    return original && !file_contents_equal(original, path);
}

static struct error *why_not_relinked(const struct optimization *job,
                                      const struct planned_module *planned)
{
    const struct link_report *report = report_of(job, planned);
    if (!report)
        return error_hint(
            error_new("`%s` did not link %s", job->builds.build, path_short(planned->path)),
            "give --build the command that makes it on this machine");
    TRY(relink_failure(&job->relink, target_of(job, planned)));
    if (!was_replaced(job, planned->path) && was_replaced(job, report->output))
        return error_hint(error_new("the build linked %s, but the workload runs the copy %s",
                                    path_short(report->output), path_short(planned->path)),
                          "add the step that copies or installs it to --build");
    return NULL;
}

// Programs load libraries that are built elsewhere. Only to have relinked nothing is a failure.
static struct error *drop_modules_not_relinked(struct optimization *job)
{
    CLEANUP(plan) struct planned_module *dropped = NULL;
    CLEANUP(error) struct error *first = NULL;
    for (size_t i = 0; i < arrlenu(job->plan);) {
        struct error *err = why_not_relinked(job, &job->plan[i]);
        if (!err) {
            i++;
            continue;
        }
        arrput(dropped, job->plan[i]);
        arrdel(job->plan, i);
        if (first)
            warn_of(err);
        else
            first = err;
    }
    if (arrlen(job->plan) == 0)
        return TAKE(first);
    warn_of(TAKE(first));
    return NULL;
}

static struct error *relink(struct optimization *job)
{
    TRY(relink_prepare(&job->relink, job->orders_folder));
    TRY(stash_open(&job->stash));
    say("relinking: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(relink_build(&job->relink, job->stash, argv, STDERR_FILENO));
    TRY(rebuild_if_needed(&job->builds, &job->relink, job->stash));
    TRY(drop_modules_not_relinked(job));

    EACH (planned, job->plan) {
        link_summary_say(report_of(job, planned), planned->name);
        EACH (file, target_of(job, planned)->files)
            if (was_replaced(job, *file))
                strings_add_once(&job->replaced, *file);
    }
    return swap_prepare(job->stash, job->replaced);
}

// Two copies of one file can differ by a few percent from where they lie on disk alone. So a
// measurement counts only if the addresses give it a cause.
static char *objection_from_addresses(const struct optimization *job)
{
    uint64_t before = 0, after = 0, possible = 0;
    EACH (planned, job->plan) {
        const struct link_report *report = report_of(job, planned);
        struct footprint now = report->totals.now;
        if (!report->has_symbols ||
            (planned->order.predicted_count && !plan_footprint_in(planned, report->output, &now)))
            return NULL;
        before += planned->order.before.pages;
        possible += planned->order.after.pages;
        after += now.pages;
    }
    if (job->replaced && after + LEAST_PAGES_SAVED <= before)
        return NULL;
    if (possible + LEAST_PAGES_SAVED <= before)
        return must_strdup(
            "the order did not take, so the code that runs is as spread out as before");
    return text_format(
        "any gain is too small, as the code that runs already fits in %s page%s of 4 KiB",
        text_count(before).text, plural(before));
}

static struct error *prove(const struct optimization *job, char **objection)
{
    struct proof_plan plan = {
        .tests = job->tests ? job->tests : job->trainings,
        .modules = job->replaced,
        .options = &job->timing,
        .with_cold = job->goal != GOAL_SPEED,
    };
    TRY(proof_check_behaviour(&plan, job->trainings));
    TRY(proof_check_behaviour(&plan, job->tests));
    if ((*objection = objection_from_addresses(job)))
        return NULL;

    CLEANUP(proof) struct test_proof *proofs = NULL;
    TRY(proof_measure(&plan, &proofs));
    proof_print(proofs);
    *objection = proof_objection(proofs);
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
    recipe_print(job->builds.build, job->output, modules);
    return NULL;
}

static void restore(struct optimization *job)
{
    stash_undo(TAKE(job->stash));
    if (!job->replaced || signals_pending())
        return;
    say("building once more, so that nothing is left of the relink: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    warn_of(relink_refresh_products(&job->relink, argv, STDERR_FILENO));
}

static void give_up(const char *objection)
{
    printf("\n%sNo proven gain:%s ", terminal_style(stdout, STYLE_WARNING),
           terminal_style(stdout, STYLE_PLAIN));
    terminal_put(stdout, objection);
    puts(".\nThe original is restored.");
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(optimization) struct optimization job = {.output = ".", .timing = timing_defaults()};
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
        {"budget", "SECONDS", "for the timing (default 60)", .seconds = &job.timing.budget},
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

    signals_catch_interrupts();
    TRY(check_early(&job));
    TRY(bring_up_to_date(&job));
    TRY(record(&job));
    TRY(order(&job));
    TRY(relink(&job));
    AUTO_FREE char *objection = NULL;
    struct error *err = prove(&job, &objection);
    if (err || objection)
        restore(&job);
    TRY(err);
    TRY(signals_check());
    if (!objection)
        return keep(&job);
    give_up(objection);
    return NULL;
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
        "is proven worse. Otherwise, and after a failure or Ctrl-C, the originals are put back.\n",
    .runs_program = true,
    .run = run,
};
