#include "link/shim.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/order_file.h"
#include "link/target_link.h"
#include "stash/stash.h"
#include "symbols/load.h"
#include "symbols/search/symbol_search.h"

#include <sys/wait.h>

struct shim {
    const char *folder;
    char *const *argv;
    struct link_command command;
    struct link_target *targets;
    struct link_report report;
    int status; // the linker's
};

static bool choose_target(struct shim *shim, const struct link_target *target, bool is_certain)
{
    shim->report.target = (uint64_t)(target - shim->targets);
    shim->report.is_certain = is_certain;
    return true;
}

static bool match_by_name(struct shim *shim)
{
    EACH (target, shim->targets)
        if (text_equal(target->path, shim->report.output))
            return choose_target(shim, target, true);
    EACH (target, shim->targets)
        if (strings_contain(target->files, shim->report.output))
            return choose_target(shim, target, true);
    EACH (target, shim->targets)
        if (module_name_fits(target->name, shim->report.output))
            return choose_target(shim, target, false);
    return false;
}

// A module that is linked under a passing name comes out as the very build that was recorded.
static bool match_by_build_id(struct shim *shim)
{
    struct build_id id = build_id_of_file(shim->report.output);
    EACH (target, shim->targets)
        if (build_id_equal(&target->id, &id))
            return choose_target(shim, target, true);
    return false;
}

static struct error *link_plainly(struct shim *shim)
{
    return child_run(&(struct child_plan){.argv = shim->argv}, &shim->status);
}

// What the build's `link-in-order` would add is what an earlier run kept, and is to be replaced.
static void take_over_from_launcher(struct shim *shim)
{
    const char *handover = getenv(HOOK_HANDOVER);
    AUTO_FREE char *order_path = handover ? file_read_small(handover) : NULL;
    if (order_path && *shim->targets[shim->report.target].order_path && unlink(handover) == 0)
        shim->report.launcher_order = path_resolve(order_path);
}

static struct error *serve(struct shim *shim)
{
    // With no job, huddle has gone, and this is a build server that outlived it.
    if (!shim->command.is_final || !succeeded(job_read(shim->folder, &shim->targets)))
        return link_plainly(shim);
    shim->report.output = path_resolve(shim->command.output);
    shim->report.spelling = must_strdup(shim->command.output);
    shim->report.folder = path_resolve(getenv("CARGO_MANIFEST_DIR") ?: ".");
    if (!match_by_name(shim)) {
        TRY(link_plainly(shim));
        if (shim->status != 0 || !match_by_build_id(shim))
            return NULL;
    }

    take_over_from_launcher(shim);
    struct target_link link = {shim->folder, &shim->targets[shim->report.target], &shim->command,
                               &shim->report, &shim->status};
    CLEANUP(error) struct error *err = target_link_run(&link);
    if (err) { // huddle says it once, at the end; the build itself need not fail
        shim->report.failure = TAKE(err->message);
        shim->report.hint = TAKE(err->hint);
        TRY(link_plainly(shim));
    }
    stash_claim_changes_through(shim->folder);
    return shim->status == 0 ? job_add_report(shim->folder, &shim->report) : NULL;
}

void shim_serve(int argc, char **argv)
{
    if (argc < 4 || !text_equal(argv[1], HOOK_SHIM_FLAG))
        return;
    setenv(HOOK_INSIDE_LINK, "1", 1);
    struct shim shim = {
        .folder = argv[2], .argv = argv + 3, .command = link_command_parse(argv + 3)};
    struct error *err = serve(&shim);
    int exit_status = err ? EXIT_FAILURE : WEXITSTATUS(shim.status);
    report_error(err);
    link_command_cleanup(&shim.command);
    link_targets_cleanup(&shim.targets);
    link_report_cleanup(&shim.report);
    if (WIFSIGNALED(shim.status))
        signal_die_by(WTERMSIG(shim.status));
    exit(exit_status);
}
