#include "optimize/refresh.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/kept_link.h"
#include "link/manifest.h"
#include "link/targets.h"
#include "link/unstripped_link.h"
#include "optimize/block_profiles.h"
#include "plan/renewal.h"

void refresh_cleanup(struct refresh *job)
{
    builds_cleanup(&job->builds);
    training_cleanup(&job->training);
    file_batch_cleanup(&job->files);
    stand_ins_cleanup(&job->stand_ins);
}

// A module in which nothing was counted is for start-up, whatever the goal was.
static enum goal earlier_goal(const char *folder)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    error_free(manifest_read(folder, &manifest));
    EACH (entry, manifest)
        if (entry->goal != GOAL_STARTUP)
            return entry->goal == GOAL_UNKNOWN ? GOAL_BOTH : entry->goal;
    return manifest ? GOAL_STARTUP : GOAL_BOTH;
}

// `kept` is an array of the names of the folder's orders. Which modules have one is for `optimize`
// to decide.
static struct error *make_orders(struct refresh *job, char *const *kept)
{
    const struct optimize_request *request = job->request;
    CLEANUP(plan) struct planned_module *all = NULL;
    TRY(plan_make(&(struct plan_inputs){&job->training.profile,
                                        .symbols = &request->run->record_options.symbols,
                                        .goal = request->goal, .folder = request->output,
                                        .revises = true},
                  &all));
    EACH (name, kept) {
        size_t at = 0;
        while (at < arrlenu(all) && !text_equal(all[at].name, *name))
            at++;
        AUTO_FREE char *path = plan_file_path(request->output, *name, &linker_lld);
        if (at == arrlenu(all)) {
            warn_of(error_hint(error_new("%s is not renewed, as %s did not run", path, *name),
                               "add a --train command that runs it, or delete its files"));
            continue;
        }
        all[at].follows_renames = false; // until the link shows it
        arrput(job->builds.plan, all[at]);
        arrdel(all, at);
    }
    if (job->builds.plan)
        return NULL;
    return error_hint(error_new("nothing that ran has an order file in %s", request->output),
                      "give it the commands and the --output that `huddle optimize` had");
}

// BOLT leaves other functions than the linker has to order, so those are recorded in a link without
// it. That is undone once the orders are made.
static struct error *make_orders_unsplit(struct refresh *job, char *const *kept)
{
    const struct optimize_request *request = job->request;
    CLEANUP(relink) struct relink relink = {0};
    TRY(relink_prepare(&relink, request->output));
    EACH (target, relink.targets)
        target->techniques &= ~TECHNIQUE_BIT(TECHNIQUE_BLOCKS);
    if (job->training.original.symbols)
        TRY(unstripped_links_ask_for(job->training.original.symbols, relink.folder));
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    say("relinking without blocks: %s", request->build);
    AUTO_STRINGS char **argv = shell_arguments(request->build);
    TRY(relink_build(&relink, stash, argv, STDERR_FILENO));
    TRY(training_record(request, &job->training));
    return make_orders(job, kept);
}

static bool any_is_split(const struct profile *profile)
{
    EACH (module, profile->modules) {
        CLEANUP(elf_file) struct elf_file file = {0};
        if (!module->is_foreign && succeeded(elf_file_open(module->path, &file)) &&
            technique_blocks.has_taken(&file, NULL))
            return true;
    }
    return false;
}

// Their profile too has to be of code that BOLT has not rewritten, so the first link was without
// it.
static struct error *link_with_blocks(struct builds *builds)
{
    if (!builds->choice.outcomes[TECHNIQUE_BLOCKS].modules)
        return NULL;
    TRY(block_profiles_make(builds->request, &builds->choice, builds->plan, builds->scratch));
    builds->techniques |= TECHNIQUE_BIT(TECHNIQUE_BLOCKS);
    unsigned slot;
    return builds_make(builds, "with blocks", true, &slot);
}

// What the link has made takes the place of what could be known without it.
static struct error *put_files(struct refresh *job, const struct planned_module *planned)
{
    const struct link_target *target = builds_target(&job->builds, planned);
    const struct link_report *report = builds_report(&job->builds, planned);
    AUTO_FREE char *path = plan_file_path(job->request->output, planned->name, &linker_lld);
    technique_set lacking = target->techniques & ~report->applied.set;
    if (lacking) {
        enum technique_id id = (enum technique_id)__builtin_ctz(lacking);
        return error_hint(error_new("%s cannot be linked with %s, as %s", planned->name,
                                    link_techniques[id]->name, report->applied.obstacles[id]),
                          "nothing is changed; mend that, or take the name out of %s%s",
                          planned->name, TECHNIQUES_SUFFIX);
    }
    AUTO_FREE char *data = technique_file(TECHNIQUE_DATA, target->order_path);
    TRY(plan_renew(planned, job->request->output, data, &job->files, NULL));
    return kept_link_renew(report, target, path, &job->files);
}

struct error *refresh_run(struct refresh *job)
{
    struct optimize_request *request = job->request;
    AUTO_STRINGS char **kept = NULL;
    TRY(error_hint(order_names_in(request->output, &kept),
                   "name the folder of the kept files with --output, or run `huddle optimize`"));
    TRY(folder_check_writable(request->output));
    TRY(stash_claim_project());
    TRY(stand_ins_put(&job->stand_ins, request->output, kept, &job->files));
    if (request->goal == GOAL_UNKNOWN)
        request->goal = earlier_goal(request->output);
    TRY(training_run(request, &job->training));
    TRY((any_is_split(&job->training.profile) ? make_orders_unsplit : make_orders)(job, kept));
    struct builds *builds = &job->builds;
    unsigned slot;
    TRY(builds_make_first(builds, request, &job->training, &slot));
    TRY(link_with_blocks(builds));

    stand_ins_remove_missing(&job->stand_ins);
    EACH (planned, builds->plan)
        planned->follows_renames = link_follows_renames(builds_report(builds, planned));
    plan_put_files(builds->plan, &linker_lld, request->output, &job->files);
    EACH (planned, builds->plan)
        TRY(put_files(job, planned));
    TRY(signals_check());
    TRY(stand_ins_commit(&job->stand_ins, job->files));
    stash_commit(builds->stash);
    return NULL;
}
