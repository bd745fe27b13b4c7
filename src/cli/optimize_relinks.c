// The user's build, run with one order after another. Each result is kept as a stand-in.
#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "cli/optimize.h"
#include "link/summary.h"
#include "link/swap.h"
#include "link/twin.h"

// One page comes and goes with where the block of code happens to start.
enum {
    LEAST_PAGES_SAVED = 2
};

struct link_target *target_of(const struct optimization *job, const struct planned_module *planned)
{
    struct link_target *target = job->relink.targets;
    while (!text_equal(target->name, planned->name))
        target++;
    return target;
}

const struct link_report *report_of(const struct optimization *job,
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
        relink_drop_target(&job->relink, target_of(job, &job->plan[i]));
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

// A module that one relink leaves as it was may change in a later one.
static struct error *note_replaced(struct optimization *job)
{
    EACH (target, job->relink.targets) {
        EACH (file, target->files) {
            if (!was_replaced(job, *file) || strings_contain(job->replaced, *file))
                continue;
            arrput(job->replaced, must_strdup(*file));
            TRY(swap_note_original(job->stash, *file, job->unused));
        }
    }
    return NULL;
}

static struct error *note_build(struct optimization *job, enum stand_in *out)
{
    *out = job->built = job->unused++;
    return swap_note_build(job->replaced, *out);
}

struct error *relinks_make_first(struct optimization *job)
{
    TRY(scratch_create(&job->scratch));
    TRY(plan_write(job->plan, &linker_lld, job->scratch));
    TRY(relink_prepare(&job->relink, job->scratch));
    if (job->twins)
        TRY(twins_ask_for(job->twins, job->relink.folder));
    TRY(stash_open(&job->stash));
    say("relinking: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(relink_build(&job->relink, job->stash, argv, STDERR_FILENO));
    job->links_once |= !job->relink.reports; // it takes a clean build
    TRY(rebuild_if_needed(&job->builds, &job->relink, job->stash));
    TRY(drop_modules_not_relinked(job));

    EACH (planned, job->plan)
        link_summary_say(report_of(job, planned), planned->name);
    job->unused = STAND_IN_NEW;
    TRY(note_replaced(job));
    return note_build(job, &job->best);
}

static struct error *build_again(struct optimization *job, const char *purpose)
{
    say("relinking %s: %s", purpose, job->builds.build);
    TRY(plan_write(job->plan, &linker_lld, job->scratch));
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    job->built = STAND_IN_OLD; // none of the relinks, should it fail
    TRY(relink_again(&job->relink, job->stash, argv, STDERR_FILENO));
    return note_replaced(job);
}

struct error *relinks_make_another(struct optimization *job, const char *purpose,
                                   enum stand_in *out)
{
    TRY(build_again(job, purpose));
    return note_build(job, out);
}

// To swap the modules would not do: the build may have made packages of them.
struct error *relinks_return_to_best(struct optimization *job)
{
    if (job->built == job->best)
        return NULL;
    TRY(build_again(job, "in the chosen order"));
    job->built = job->best;
    job->offer_built = NULL;
    return swap_note_build(job->replaced, STAND_IN_AS_BUILT);
}

// Where all the code runs it takes as many pages in any order, and only the model sees a gain.
static bool brings_hot_code_together(const struct optimization *job,
                                     const struct planned_module *planned)
{
    const struct check_totals *totals = &report_of(job, planned)->totals;
    struct layout_cost before = planned->order.cost_before, after = planned->order.cost_after;
    return percent(totals->placed, totals->functions) >= LEAST_PLACED_PERCENT &&
           (after.tlb_misses < 0.95 * before.tlb_misses || after.windows + 2 <= before.windows);
}

// Two copies of one file can differ by a few percent from where they lie on disk alone. So a
// measurement counts only if the addresses give it a cause.
char *relinks_objection(const struct optimization *job)
{
    char *const *symbols = job->timing.run.selection.symbols;
    uint64_t before = 0, after = 0, possible = 0;
    EACH (planned, job->plan) {
        const struct link_report *report = report_of(job, planned);
        struct footprint now = report->totals.now;
        if (!report->has_symbols || (planned->order.predicted_count &&
                                     !plan_footprint_in(planned, report->output, symbols, &now)))
            return NULL;
        if (job->replaced && brings_hot_code_together(job, planned))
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
