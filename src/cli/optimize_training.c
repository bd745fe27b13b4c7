// The original build, and what it does.
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "capture/merge.h"
#include "capture/naming.h"
#include "cli/optimize.h"
#include "record/attach.h"

// A program that is not there yet is for the build to make, and its symbols are sought after that.
static struct error *admit_programs(const struct optimization *job)
{
    struct selection selection = job->timing.run.selection;
    selection.allow_stripped = true;
    EACH (command, job->trainings) {
        CLEANUP(profile) struct profile unused = {0};
        CLEANUP(catalog) struct catalog catalog = {&selection, &unused};
        AUTO_FREE char *program = command_program(*command);
        if (program && path_exists(program))
            TRY(catalog_admit_program(&catalog, program));
    }
    return NULL;
}

struct error *training_check_early(struct optimization *job)
{
    TRY(folder_check_writable(job->output));
    TRY(relink_check_installation());
    TRY(attach_check_allowed());
    return admit_programs(job);
}

// Otherwise an edit that was waiting to be built would count as the relink's doing.
struct error *training_build(const struct optimization *job)
{
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    AUTO_STRINGS char **programs = commands_own_programs(job->trainings);
    EACH (program, programs)
        TRY(stash_copy(stash, *program));

    say("building: %s", job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(build_run(argv, NULL, STDERR_FILENO, 0));
    stash_commit(stash);
    return NULL;
}

static struct error *record_command(const struct optimization *job, const char *command,
                                    enum record_mode mode, struct profile *out)
{
    say("recording %s: %s", mode == MODE_CALLS ? "call counts" : "first calls", command);
    struct run_rules rules = job->timing.run; // the timed runs keep their own mode
    rules.selection.mode = mode;
    CLEANUP(catalog) struct catalog catalog = {&rules.selection, out};
    AUTO_FREE char *program = command_program(command);
    if (program)
        TRY(catalog_admit_program(&catalog, program));
    TRY(run_prepare(&rules));
    struct run_result ignored;
    return run_command(&(struct run_plan){command, &rules, &catalog, .is_rehearsal = true},
                       &ignored);
}

// Counting calls rewrites more of a program than breakpoints do. If that is what it cannot bear,
// its start-up can still be served.
static struct error *record_for_goal(const struct optimization *job, const char *command,
                                     struct profile *out)
{
    if (job->goal == GOAL_STARTUP)
        return record_command(job, command, MODE_STARTUP, out);
    CLEANUP(error) struct error *err = record_command(job, command, MODE_CALLS, out);
    if (!err || signals_pending())
        return TAKE(err);
    profile_cleanup(out);
    TRY(record_command(job, command, MODE_STARTUP, out));
    warn_of(error_hint(error_context(TAKE(err), "going on without call counts"),
                       "to order for speed all the same, use `huddle record --mode samples`, "
                       "`order` and `relink`"));
    return NULL;
}

static struct error *record_all(struct optimization *job)
{
    CLEANUP(namer) struct namer namer = {job->timing.run.selection.symbols};
    CLEANUP(merger) struct merger *merger = merger_new();
    EACH (command, job->trainings) {
        CLEANUP(profile) struct profile profile = {0};
        TRY(record_for_goal(job, *command, &profile));
        TRY(namer_name(&namer, &profile));
        merger_add(merger, &profile, 1);
    }
    profile_cleanup(&job->profile);
    job->profile = merger_finish(merger);
    return NULL;
}

struct error *training_record(struct optimization *job)
{
    TRY(stripped_prepare_programs(job));
    TRY(record_all(job));
    bool is_stale = false;
    TRY(stripped_prepare_recorded(job, &is_stale));
    return is_stale ? record_all(job) : NULL;
}
