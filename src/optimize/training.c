#include "optimize/training.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/merge/merge.h"
#include "capture/naming/symbolizer.h"
#include "capture/profile_unit.h"
#include "link/relink.h"
#include "measure/run/recording.h"
#include "record/process/attach.h"

// A second run that has less than this share of the first's is not the same work.
static const double least_share_of_functions = 0.5, least_share_of_work = 0.1;
enum {
    LEAST_FUNCTIONS_TO_TELL = 8,
    LEAST_CALLS_TO_TELL = 1000,
};
static const double least_seconds_to_tell = 0.1;

void training_cleanup(struct training *training)
{
    source_watch_free(training->original.sources);
    scratch_cleanup(&training->original.symbols);
    profile_cleanup(&training->profile);
}

// A program that is not there yet is for the build to make, and its symbols are sought after that.
static struct error *check_early(const struct optimize_request *request)
{
    TRY(folder_check_writable(request->output));
    TRY(relink_check_installation());
    TRY(attach_check_allowed());
    TRY(shell_check(request->build));
    struct record_options options = request->run->record_options;
    options.allow_stripped = true;
    EACH (command, request->trainings) {
        CLEANUP(profile) struct profile unused = {0};
        CLEANUP(module_table) struct module_table table = {&options, &unused};
        AUTO_FREE char *program = shell_program(*command);
        if (program && path_exists(program))
            TRY(module_table_admit_program(&table, program));
    }
    return NULL;
}

// Otherwise an edit that was waiting to be built would count as the relink's doing. Some builds
// take a second run to settle, and a file may have been saved during the first.
static struct error *build_original(const struct optimize_request *request)
{
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    AUTO_STRINGS char **programs = commands_own_programs(request->trainings);
    EACH (program, programs)
        TRY(stash_copy(stash, *program));

    say("building: %s", request->build);
    AUTO_STRINGS char **argv = shell_arguments(request->build);
    int64_t start_ns = wall_clock_ns();
    TRY(build_run(argv, NULL, STDERR_FILENO, 0));
    if (sources_written_since(start_ns)) {
        say("building again, to see that nothing is left to do: %s", request->build);
        TRY(build_run(argv, NULL, STDERR_FILENO, 0));
    }
    stash_commit(stash);
    return NULL;
}

struct recording {
    struct profile profile;
    struct run_result result;
};

static void recording_cleanup(struct recording *recording)
{
    profile_cleanup(&recording->profile);
    run_result_cleanup(&recording->result);
    *recording = (struct recording){0};
}

static struct error *record(const struct recorded_run *run, struct recording *out)
{
    return run_recorded(run, &out->profile, &out->result);
}

// Counting calls rewrites more of a program than breakpoints do. If that is what it cannot bear,
// its start-up can still be served.
static struct error *record_as_it_allows(struct recorded_run *run, struct recording *out)
{
    say("recording %s: %s", run->mode == MODE_CALLS ? "call counts" : "first calls", run->command);
    CLEANUP(error) struct error *err = record(run, out);
    if (!err || run->mode == MODE_STARTUP || signals_pending())
        return TAKE(err);
    recording_cleanup(out);
    run->mode = MODE_STARTUP;
    TRY(record_as_it_allows(run, out));
    warn_of(error_hint(error_context(TAKE(err), "going on without call counts"),
                       "to order for speed all the same, use `huddle record --mode samples`, "
                       "`order` and `relink`"));
    return NULL;
}

static char *shortfall_of(const struct recording *first, const struct recording *second)
{
    uint64_t before = arrlenu(first->profile.first_calls),
             after = arrlenu(second->profile.first_calls);
    if (before >= LEAST_FUNCTIONS_TO_TELL &&
        (double)after < least_share_of_functions * (double)before)
        return text_format("%s of the %s functions ran", text_count(after).text,
                           text_count(before).text);
    before = profile_weight(&first->profile);
    after = profile_weight(&second->profile);
    if (before >= LEAST_CALLS_TO_TELL && (double)after < least_share_of_work * (double)before)
        return text_format("it made %s calls, not %s", text_count(after).text,
                           text_count(before).text);
    double seconds = first->result.user_seconds, later = second->result.user_seconds;
    if (seconds >= least_seconds_to_tell && later < least_share_of_work * seconds)
        return text_format("it computed for %s, not %s", text_seconds(later).text,
                           text_seconds(seconds).text);
    return NULL;
}

static struct error *refuse_shortfall(const char *command, const struct recording *first,
                                      const struct recording *second)
{
    AUTO_FREE char *shortfall = shortfall_of(first, second);
    if (!shortfall)
        return NULL;
    return error_hint(
        error_new("`%s` did far less in its second run than in its first: %s", command, shortfall),
        "reset its state between runs with --prepare; or, if the second is the usual run, try "
        "again");
}

// A run that uses up its input, or fills a cache, would leave nothing for the timed ones to do.
static struct error *check_repeats(const struct recorded_run *run, const struct recording *first)
{
    CLEANUP(recording) struct recording second = {0};
    TRY(error_hint(error_context(record(run, &second), "in its second run"),
                   "reset its state between runs with --prepare"));
    return refuse_shortfall(run->command, first, &second);
}

// A test that is not recorded can be judged only by its time.
static struct error *check_test_repeats(const struct optimize_request *request, const char *command)
{
    CLEANUP(recording) struct recording first = {0};
    CLEANUP(recording) struct recording second = {0};
    struct run_plan plan = {command, request->run};
    TRY(run_alone(plan, &first.result));
    if (first.result.user_seconds >= least_seconds_to_tell)
        TRY(run_alone(plan, &second.result));
    return refuse_shortfall(command, &first, &second);
}

static bool starts_threads(const char *function)
{
    return TEXT_IS_ANY(function, "pthread_create", "thrd_create", "__kmpc_fork_call") ||
           text_starts_with(function, "GOMP_parallel") ||
           text_starts_with(function, "_ZNSt6thread15_M_start_thread");
}

// Another input may start threads where the recorded ones did not.
static bool may_have_threads(const struct profile *profile)
{
    EACH (call, profile->first_calls)
        if (call->thread != profile->first_calls->thread)
            return true;
    EACH (module, profile->modules) {
        CLEANUP(elf_file) struct elf_file file = {0};
        if (!module->is_foreign && succeeded(elf_file_open(module->path, &file)) &&
            elf_file_has_symbol(&file, starts_threads))
            return true;
    }
    return false;
}

static struct error *record_all(const struct optimize_request *request, struct training *training)
{
    CLEANUP(symbolizer) struct symbolizer symbolizer = {&request->run->record_options.symbols};
    CLEANUP(merger) struct merger *merger = merger_new();
    EACH (command, request->trainings) {
        struct recorded_run run = {*command, request->run,
                                   request->goal == GOAL_STARTUP ? MODE_STARTUP : MODE_CALLS};
        CLEANUP(recording) struct recording recording = {0};
        TRY(record_as_it_allows(&run, &recording));
        if (strings_contain(request->tests, *command))
            TRY(check_repeats(&run, &recording));
        TRY(symbolize(&symbolizer, &recording.profile));
        training->has_threads |= may_have_threads(&recording.profile);
        merger_add(merger, &recording.profile, 1);
        if (command == request->trainings)
            training->first_seconds = recording.result.sample.values[METRIC_WALL_TIME];
        training->peak_rss =
            MAX(training->peak_rss, (uint64_t)recording.result.sample.values[METRIC_PEAK_RSS]);
    }
    EACH (command, request->tests)
        if (!strings_contain(request->trainings, *command))
            TRY(check_test_repeats(request, *command));
    profile_cleanup(&training->profile);
    training->profile = merger_finish(merger);
    return NULL;
}

static struct error *run_commands(void *context)
{
    const struct optimize_request *request = context;
    EACH (command, request->trainings)
        TRY(run_untimed((struct run_plan){*command, request->run}));
    EACH (command, request->tests)
        if (!strings_contain(request->trainings, *command))
            TRY(run_untimed((struct run_plan){*command, request->run}));
    return NULL;
}

struct error *training_record(const struct optimize_request *request, struct training *training)
{
    TRY(record_all(request, training));
    return source_watch_check(training->original.sources, run_commands, (void *)request);
}

struct error *training_run(const struct optimize_request *request, struct training *out)
{
    TRY(check_early(request));
    TRY(stash_claim_project()); // to wait would be to start from the other run's result
    TRY(build_original(request));
    out->original.sources = source_watch_new();
    TRY(stripped_prepare_programs(request, &out->original));
    TRY(training_record(request, out));
    bool is_stale = false;
    TRY(stripped_prepare_recorded(request, &out->original, &out->profile, &is_stale));
    return is_stale ? training_record(request, out) : NULL;
}
