#include "trial/trial.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "trial/build.h"

#include <signal.h>

static struct error *check_early(const struct trial_plan *plan)
{
    TRY(variants_check_names(plan));
    TRY(shell_check(plan->build));
    EACH (compiler, plan->compilers) {
        CLEANUP(toolchain) struct toolchain toolchain = {0};
        TRY(toolchain_open(*compiler, &toolchain));
    }
    return relink_check_installation();
}

static struct error *stash_modules(struct trial *trial)
{
    TRY(stash_open(&trial->stash));
    EACH (module, trial->modules)
        TRY(stash_copy(trial->stash, module->path));
    return NULL;
}

static struct error *build_and_run_as_usual(void *context)
{
    struct trial *trial = context;
    const struct trial_plan *plan = trial->plan;
    TRY(build_ordinarily(trial));
    EACH (set, plan->sets)
        EACH (command, set->commands)
            TRY(run_untimed((struct run_plan){*command, plan->run_rules}));
    EACH (command, plan->tests)
        TRY(run_untimed((struct run_plan){*command, plan->run_rules}));
    return NULL;
}

// Which variants have the edit in them is not known, so none may be resumed from.
struct error *trial_check_sources(struct trial *trial)
{
    struct error *err = source_watch_check(trial->sources, build_and_run_as_usual, trial);
    AUTO_FREE char *variants = path_join(trial->folder, "variants");
    if (source_watch_saw_edit(trial->sources))
        folder_remove(variants);
    return err;
}

static struct error *make_variants(struct trial *trial)
{
    TRY(baseline_build_run(trial));
    trial->sources = source_watch_new();
    TRY(store_drop_stale(trial));
    TRY(variants_plan(trial));
    TRY(stash_modules(trial));
    return variants_make(trial);
}

// Putting the modules back is not enough: objects, archives and even the build's configuration are
// a variant's. An interrupt waits for this, but a second one does not.
static struct error *restore_tree(struct trial *trial)
{
    stash_undo(TAKE(trial->stash));
    if (!trial->tree_needs_rebuild)
        return NULL;
    say("restoring the ordinary build%s",
        signals_pending() ? "; interrupt again to skip that" : "");
    int interrupt = 0;
    for (struct caught_signal caught; signal_take(&caught);)
        interrupt = interrupt ? interrupt : caught.number;

    struct error *err = stash_modules(trial);
    if (!err)
        err = build_ordinarily(trial);
    if (!err)
        stash_commit(trial->stash);
    stash_undo(TAKE(trial->stash));
    if (err)
        warn("the tree may hold a variant's objects: run `%s` before you use it",
             trial->plan->build);
    if (interrupt)
        raise(interrupt);
    return error_context(err, "cannot restore the ordinary build");
}

struct error *trial_run(struct trial *trial)
{
    unsetenv("LLVM_PROFILE_FILE"); // these would send the counts elsewhere
    unsetenv("GCOV_PREFIX");
    unsetenv("GCOV_PREFIX_STRIP");
    TRY(check_early(trial->plan));
    TRY(store_open(trial));
    TRY(stash_await_project());

    CLEANUP(error) struct error *making = make_variants(trial);
    CLEANUP(error) struct error *restoring = restore_tree(trial);
    if (making || restoring)
        return making ? TAKE(making) : TAKE(restoring);

    TRY(stash_modules(trial));
    TRY(benchmark_run(trial));
    TRY(explanations_make(trial));
    stash_undo(TAKE(trial->stash));
    return trial_check_sources(trial);
}

static void variant_cleanup(struct variant *variant)
{
    free(variant->name);
    free(variant->folder);
    error_free(variant->problem);
    free(variant->package);
    free(variant->flags);
    strings_cleanup(&variant->steps);
    free(variant->verification);
}

void trial_cleanup(struct trial *trial)
{
    stash_undo(trial->stash);
    if (trial->lock)
        close(trial->lock);
    EACH (explanation, trial->explanations) {
        guarded_sites_cleanup(&explanation->sites);
        free(explanation->failure);
    }
    arrfree(trial->explanations);
    EACH (variant, trial->variants)
        variant_cleanup(variant);
    arrfree(trial->variants);
    arrfree(trial->sides);
    EACH (toolchain, trial->toolchains)
        toolchain_cleanup(toolchain);
    arrfree(trial->toolchains);
    EACH (module, trial->modules) {
        free(module->path);
        free(module->linked);
    }
    arrfree(trial->modules);
    strings_cleanup(&trial->objects);
    judgement_cleanup(&trial->judgement);
    source_watch_free(trial->sources);
    free(trial->own_compiler);
    free(trial->folder);
}
