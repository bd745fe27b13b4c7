#include "optimize/builds.h"

#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/check/summary.h"
#include "link/unstripped_link.h"
#include "optimize/block_profiles.h"
#include "optimize/rebuild.h"

struct link_target *builds_target(const struct builds *builds, const struct planned_module *planned)
{
    struct link_target *target = builds->relink.targets;
    while (!text_equal(target->name, planned->name))
        target++;
    return target;
}

const struct link_report *builds_report(const struct builds *builds,
                                        const struct planned_module *planned)
{
    return relink_report_for(&builds->relink, builds_target(builds, planned));
}

static bool was_replaced(const struct builds *builds, const char *path)
{
    const char *original = stash_original(builds->stash, path);
    return original && !file_contents_equal(original, path);
}

static struct error *why_not_relinked(const struct builds *builds,
                                      const struct planned_module *planned)
{
    const struct link_report *report = builds_report(builds, planned);
    if (!report)
        return error_hint(
            error_new("`%s` did not link %s", builds->request->build, path_short(planned->path)),
            "give --build the command that makes it on this machine");
    TRY(relink_failure(&builds->relink, builds_target(builds, planned)));
    if (!was_replaced(builds, planned->path) && was_replaced(builds, report->output))
        return error_hint(error_new("the build linked %s, but the workload runs the copy %s",
                                    path_short(report->output), path_short(planned->path)),
                          "add the step that copies or installs it to --build");
    return NULL;
}

// Programs load libraries that are built elsewhere. Only to have relinked nothing is a failure.
static struct error *drop_modules_not_relinked(struct builds *builds)
{
    CLEANUP(plan) struct planned_module *dropped = NULL;
    CLEANUP(error) struct error *first = NULL;
    for (size_t i = 0; i < arrlenu(builds->plan);) {
        struct error *err = why_not_relinked(builds, &builds->plan[i]);
        if (!err) {
            i++;
            continue;
        }
        relink_drop_target(&builds->relink, builds_target(builds, &builds->plan[i]));
        arrput(dropped, builds->plan[i]);
        arrdel(builds->plan, i);
        if (first)
            warn_of(err);
        else
            first = err;
    }
    if (arrlen(builds->plan) == 0)
        return TAKE(first);
    warn_of(TAKE(first));
    return NULL;
}

static struct error *copy_to_slot(const char *from, const char *path, unsigned number)
{
    AUTO_FREE char *copy = stash_slot_path(path, number);
    return file_copy(from, copy);
}

// A module that the earlier builds left as it was has only the original for their slots.
static char *slot_path(const char *path, unsigned number)
{
    AUTO_FREE char *own = stash_slot_path(path, number);
    return path_exists(own) ? TAKE(own) : stash_slot_path(path, SLOT_ORIGINAL);
}

static unsigned new_number(struct builds *builds)
{
    return builds->last_number = MAX(builds->last_number + 1, FIRST_FREE_SLOT);
}

static struct error *keep_result(struct builds *builds, unsigned *out)
{
    EACH (target, builds->relink.targets) {
        EACH (file, target->files) {
            if (strings_contain(builds->replaced, *file) || !was_replaced(builds, *file))
                continue;
            arrput(builds->replaced, must_strdup(*file));
            TRY(copy_to_slot(stash_original(builds->stash, *file), *file, SLOT_ORIGINAL));
        }
    }
    *out = builds->last_built = new_number(builds);
    EACH (path, builds->replaced) {
        AUTO_FREE char *as_built = stash_slot_path(*path, SLOT_AS_BUILT);
        TRY(file_link(*path, as_built));
        TRY(copy_to_slot(*path, *path, *out));
    }
    return NULL;
}

static void watch_objects(const struct builds *builds, bool are_as_wanted)
{
    EACH (report, builds->relink.reports)
        source_watch_add_objects(builds->sources, report->inputs, are_as_wanted);
}

static void prepare_targets(struct builds *builds)
{
    const struct choice *choice = &builds->choice;
    technique_set in_question =
        choice_in_state(choice, STATE_OPEN) | choice_in_state(choice, STATE_APPLIED);
    EACH (planned, builds->plan) {
        struct link_target *target = builds_target(builds, planned);
        target->techniques = choice_for_module(choice, builds->techniques, planned->name);
        bool is_split = target->techniques & TECHNIQUE_BIT(TECHNIQUE_BLOCKS);
        target->training = (struct link_training){
            planned->order.ran_names,
            is_split && planned->hot_block_bytes ? planned->hot_block_bytes : planned->order.bytes,
            builds->training->has_threads,
            target->training.asks_for_data_sections ||
                choice_for_module(choice, in_question, planned->name) &
                    TECHNIQUE_BIT(TECHNIQUE_DATA),
        };
    }
}

static void choose_first_techniques(struct builds *builds)
{
    const struct choice *choice = &builds->choice;
    technique_set affordable = builds->request->accepted | ~choice_with_price(choice);
    technique_set before = builds->techniques;
    builds->techniques =
        builds->request->refreshes ? 0 : ONLY_FUNCTIONS & ~builds->request->without;
    if (builds->links_once)
        builds->techniques |= choice_in_state(choice, STATE_OPEN) & affordable;
    if (builds->techniques & ~before & TECHNIQUE_BIT(TECHNIQUE_BLOCKS))
        warn_of(block_profiles_make(builds->request, choice, builds->plan, builds->scratch));
    prepare_targets(builds);
}

static struct error *link_first(void *context)
{
    struct builds *builds = context;
    AUTO_STRINGS char **argv = shell_arguments(builds->request->build);
    double start = clock_now();
    TRY(relink_build(&builds->relink, builds->stash, argv, STDERR_FILENO));
    builds->seconds = clock_now() - start;
    return NULL;
}

static struct error *link_again(void *context)
{
    struct builds *builds = context;
    AUTO_STRINGS char **argv = shell_arguments(builds->request->build);
    return relink_again(&builds->relink, builds->stash, argv, STDERR_FILENO);
}

static struct error *recompile(void *context)
{
    struct builds *builds = context;
    TRY(rebuild(builds->request, &builds->relink, builds->stash));
    watch_objects(builds, true);
    return NULL;
}

// An edit is the likelier cause of a build that fails.
static struct error *run_watched(struct builds *builds, repeatable_step *step)
{
    CLEANUP(error) struct error *err = step(builds);
    if (signals_pending())
        return TAKE(err) ?: signals_check();
    watch_objects(builds, false);
    source_watch_add_read(builds->sources, builds->relink.folder);
    TRY(source_watch_check(builds->sources, step, builds));
    return TAKE(err);
}

struct error *builds_make_first(struct builds *builds, const struct optimize_request *request,
                                const struct training *training, unsigned *out)
{
    builds->request = request;
    builds->training = training;
    builds->sources = training->original.sources;
    TRY(scratch_create(&builds->scratch));
    TRY(plan_write(builds->plan, &linker_lld, builds->scratch));
    TRY(relink_prepare(&builds->relink, builds->scratch));
    arrput(builds->relink.environment, source_watch_variable(builds->sources));
    if (training->original.symbols)
        TRY(unstripped_links_ask_for(training->original.symbols, builds->relink.folder));
    choice_make(&builds->choice, request, builds->plan, training, false);
    builds->links_once = request->links_once;
    choose_first_techniques(builds);
    TRY(stash_open(&builds->stash));
    say("relinking: %s", request->build);
    TRY(run_watched(builds, link_first));
    builds->links_once |= !builds->relink.reports;
    choose_first_techniques(builds);
    builds->has_recompiled = rebuild_is_wanted(request, &builds->relink);
    if (builds->has_recompiled)
        TRY(run_watched(builds, recompile));
    TRY(drop_modules_not_relinked(builds));

    EACH (planned, builds->plan)
        link_summary_say(builds_report(builds, planned), planned->name);
    return keep_result(builds, out);
}

struct error *builds_make(struct builds *builds, const char *purpose, bool is_ordered,
                          unsigned *out)
{
    say("relinking %s: %s", purpose, builds->request->build);
    builds->last_built = SLOT_ORIGINAL; // none of the relinks, should it fail
    builds->relink.is_plain = !is_ordered;
    prepare_targets(builds);
    struct error *err =
        plan_write(builds->plan, &linker_lld, builds->scratch) ?: run_watched(builds, link_again);
    EACH (target, builds->relink.targets)
        strings_cleanup(&target->extra_arguments);
    return err ?: keep_result(builds, out);
}

struct error *builds_copy(struct builds *builds, unsigned slot, unsigned *out)
{
    *out = new_number(builds);
    EACH (path, builds->replaced) {
        AUTO_FREE char *from = slot_path(*path, slot);
        TRY(copy_to_slot(from, *path, *out));
    }
    return NULL;
}

// To swap the modules would not do: the build may have made packages of them.
struct error *builds_end_with(struct builds *builds, unsigned *best)
{
    return builds->last_built == *best ? NULL
                                       : builds_make(builds, "in the chosen order", true, best);
}

struct error *builds_put_in_place(const struct builds *builds, unsigned slot)
{
    EACH (path, builds->replaced) {
        AUTO_FREE char *file = slot_path(*path, slot);
        TRY(file_link(file, *path));
    }
    return NULL;
}

struct error *builds_put_back_as_built(const struct builds *builds, unsigned judged)
{
    TRY(builds_put_in_place(builds, SLOT_AS_BUILT));
    EACH (path, builds->replaced) {
        AUTO_FREE char *copy = slot_path(*path, judged);
        if (!file_contents_equal(copy, *path))
            return error_hint(error_new("%s was changed while it was judged", path_short(*path)),
                              "run no other build meanwhile, nor a command that writes to it");
    }
    return NULL;
}

bool builds_cannot_go_on(const struct builds *builds)
{
    return signals_pending() || source_watch_saw_edit(builds->sources);
}

void builds_undo(struct builds *builds)
{
    stash_undo(TAKE(builds->stash));
}

void builds_cleanup(struct builds *builds)
{
    builds_undo(builds);
    relink_cleanup(&builds->relink);
    scratch_cleanup(&builds->scratch);
    choice_cleanup(&builds->choice);
    plan_cleanup(&builds->plan);
    strings_cleanup(&builds->replaced);
}
