#include "measure/run/run.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/path.h"
#include "base/process/descendants.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/process/watchdog.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/run/counters.h"
#include "measure/run/page_cache.h"
#include "record/tracer/tracer.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>

// Only for a run that is meant to be ended early: it would otherwise hang on a misspelt name.
static const double default_timeout = 60;
static const double seconds_before_advice = 5, seconds_to_shut_down = 2;
enum {
    STATUS_NOT_FOUND = 127, // from a shell, and from the dynamic loader
    MOST_SEARCHED_BYTES = 1 << 30,
};

enum ending {
    NOT_ENDED,
    ENDED_BY_EXIT,
    ENDED_AT_MARK,
    ENDED_BY_TIMEOUT,
    ENDED_BY_SIGNAL,
    ENDED_BY_PROMPT, // it was stopped for reading the terminal
};

struct run {
    const struct run_plan *plan;
    struct run_result *result;
    int events; // an epoll descriptor, for the next two
    struct feed feed;
    struct output output;
    struct tracer *tracer;
    struct recorder *recorder;
    struct observer *observer;
    struct error *input_failure;
    pid_t program;
    int status;
    uint64_t peak_rss;
};

static void run_cleanup(struct run *run)
{
    observer_cleanup(&run->observer);
    recorder_free(run->recorder);
    tracer_free(run->tracer);
    output_cleanup(&run->output);
    feed_cleanup(&run->feed);
    fd_cleanup(&run->events);
    error_free(run->input_failure);
}

void run_result_cleanup(struct run_result *result)
{
    behaviour_cleanup(&result->behaviour);
    observation_cleanup(&result->observation);
}

static double timeout_of(const struct run_plan *plan)
{
    const struct run_rules *rules = plan->rules;
    return rules->timeout ?: fmax(plan->patience, run_has_mark(rules) ? default_timeout : 0);
}

static const struct module_table *module_table_of(const struct run_plan *plan)
{
    return plan->recording ? plan->recording->module_table : plan->module_table;
}

static void exchange_data(struct run *run)
{
    struct epoll_event ready[4];
    epoll_wait(run->events, ready, COUNT_OF(ready), 0);
    output_take(&run->output);
    if (!run->input_failure)
        run->input_failure = feed_advance(&run->feed);
}

static struct child_event next_event(struct run *run, double deadline)
{
    if (run->recorder)
        return recorder_next_event(run->recorder, run->events, deadline);
    struct follower *follower = run->plan->follower;
    bool is_eager = run->observer || (follower && follower->is_eager);
    struct child_event event =
        child_next_event(&(struct child_watch){run->events, deadline, is_eager});
    if (event.kind == CHILD_CHANGED && follower)
        follower->handle(follower, event.pid, event.status);
    if (event.kind != CHILD_CHANGED || !run->tracer)
        return event;
    if (run->observer && run->plan->rules->ready.text)
        output_take(&run->output); // so that each run is ended at the same point of its work
    if (run->observer)
        observer_see(run->observer, event.pid, event.status);
    tracer_handle(run->tracer, event.pid, event.status);
    return event;
}

static enum ending on_child_change(struct run *run, const struct child_event *event)
{
    if (WIFSTOPPED(event->status) && WSTOPSIG(event->status) == SIGTTIN)
        return ENDED_BY_PROMPT;
    if (WIFSTOPPED(event->status) || event->pid != run->program)
        return NOT_ENDED;
    run->status = event->status;
    run->peak_rss = event->peak_rss;
    // A launcher that succeeds may have left the real program on its way to the mark.
    return run_has_mark(run->plan->rules) && event->status == 0 ? NOT_ENDED : ENDED_BY_EXIT;
}

static bool reached_until(const struct run *run)
{
    return run->tracer     ? tracer_reached_until(run->tracer)
           : run->recorder ? recorder_reached_until(run->recorder)
                           : run->plan->follower && run->plan->follower->is_at_mark;
}

static enum ending wait_for_ending(struct run *run)
{
    double deadline = deadline_after(timeout_of(run->plan));
    bool owes_advice = run->plan->is_rehearsal && deadline == NO_DEADLINE;
    if (owes_advice)
        deadline = deadline_after(seconds_before_advice);
    for (;;) {
        struct child_event event = next_event(run, deadline);
        enum ending ending = reached_until(run)              ? ENDED_AT_MARK
                             : event.kind == CHILD_CHANGED   ? on_child_change(run, &event)
                             : event.kind == CHILD_NONE_LEFT ? ENDED_BY_EXIT
                                                             : NOT_ENDED;
        if (event.kind == CHILD_OUTPUT_READY || (ending && run->plan->rules->ready.text))
            exchange_data(run);
        if (run->output.saw_pattern)
            return ENDED_AT_MARK;
        if (event.kind == CHILD_SIGNAL_NOTED || run->input_failure)
            return ENDED_BY_SIGNAL;
        if (ending)
            return ending;
        if (event.kind != CHILD_DEADLINE || clock_now() < deadline)
            continue;
        if (!owes_advice)
            return ENDED_BY_TIMEOUT;
        say("waiting for it to exit; if it never does, end it with --until or --ready");
        deadline = NO_DEADLINE;
    }
}

static bool holds_threads(const struct run *run)
{
    return run->recorder ? recorder_holds_program(run->recorder)
           : run->tracer ? tracer_holds_threads(run->tracer)
                         : run->plan->follower && run->plan->follower->holds_threads;
}

static void stop_tracing(struct run *run)
{
    if (run->recorder)
        recorder_stop(run->recorder);
    else if (run->tracer)
        tracer_release(run->tracer);
    while (holds_threads(run)) {
        enum child_event_kind kind = next_event(run, NO_DEADLINE).kind;
        if (kind == CHILD_OUTPUT_READY)
            exchange_data(run);
        else if (kind != CHILD_CHANGED && kind != CHILD_DEADLINE)
            break;
    }
}

// What a command that exits leaves running is its own affair, and goes on without huddle.
static void end_processes(struct run *run, enum ending ending)
{
    if (run->observer)
        observer_see_end(run->observer);
    bool lets_go = ending == ENDED_BY_EXIT && !run_has_mark(run->plan->rules);
    if (run->plan->follower)
        run->plan->follower->end(run->plan->follower, lets_go);
    if (lets_go) {
        stop_tracing(run);
    } else if (ending == ENDED_AT_MARK && run->plan->ends_gently) {
        stop_tracing(run);
        descendants_interrupt();
    } else {
        uint64_t peak_of_killed = descendants_kill();
        run->peak_rss = MAX(run->peak_rss, peak_of_killed);
    }
}

// With no table, it need not be one that was recorded. The caller frees its path.
static char *own_program_left_running(const struct module_table *table)
{
    AUTO_STRINGS char **programs = descendants_programs();
    EACH (program, table ? NULL : programs)
        if (!path_is_system(*program))
            return must_strdup(*program);
    EACH (module, table ? table->modules : NULL)
        if (!path_is_system((*module)->path) && strings_contain(programs, (*module)->path))
            return must_strdup((*module)->path);
    return NULL;
}

static struct error *refuse_daemons(const struct run_plan *plan)
{
    double deadline = deadline_after(seconds_to_shut_down);
    AUTO_FREE char *program = NULL;
    while ((program = own_program_left_running(module_table_of(plan))) && clock_now() < deadline) {
        free(program);
        usleep(10000);
    }
    if (!program)
        return NULL;
    descendants_interrupt();
    return error_hint(
        error_new("`%s` left %s running, as every timed run would; huddle has ended it",
                  plan->command, path_short(program)),
        "keep it in the foreground with --ready or --until, have the command stop it, or stop it "
        "in --prepare");
}

static void add_usage_since(const struct rusage *before, struct run_result *result)
{
    struct rusage now;
    getrusage(RUSAGE_CHILDREN, &now);
    double *values = result->sample.values;
    result->user_seconds = seconds_of(now.ru_utime) - seconds_of(before->ru_utime);
    values[METRIC_CPU_TIME] =
        result->user_seconds + seconds_of(now.ru_stime) - seconds_of(before->ru_stime);
    values[METRIC_MINOR_FAULTS] = (double)(now.ru_minflt - before->ru_minflt);
    values[METRIC_MAJOR_FAULTS] = (double)(now.ru_majflt - before->ru_majflt);
    values[METRIC_BYTES_READ] = (double)(now.ru_inblock - before->ru_inblock) * DISK_BLOCK_BYTES;
}

static struct error *explain_missed_mark(const struct run *run)
{
    const struct run_rules *rules = run->plan->rules;
    if (rules->record_options.until && run->plan->follower)
        return error_hint(error_new("%s was never called", rules->record_options.until),
                          "name a function that a module exports or has a symbol for, and that is "
                          "not inlined; or use --ready");
    if (rules->record_options.until)
        return module_table_mark_missed(module_table_of(run->plan));
    return error_hint(error_new("no line of its output matched `%s`", rules->ready.text),
                      "check the pattern, or raise --timeout");
}

static const char *advice_after(const struct run *run, enum ending ending)
{
    if (ending == ENDED_BY_TIMEOUT)
        return "end it with --until or --ready, or raise --timeout";
    if (WIFEXITED(run->status) && WEXITSTATUS(run->status) == STATUS_NOT_FOUND)
        return "check that it and its libraries can be found; a program in this folder is ./NAME";
    return run_has_mark(run->plan->rules)
               ? "check that it starts on its own"
               : "fix the command; if it is meant to fail, add --allow-failure";
}

static struct error *check_ending(struct run *run, enum ending ending)
{
    const struct run_rules *rules = run->plan->rules;
    bool owes_mark = run_has_mark(rules) && !run->plan->is_training;
    bool exit_is_fine = !owes_mark && (run->status == 0 || rules->allow_failure);
    if (ending == ENDED_BY_SIGNAL)
        return TAKE(run->input_failure) ?: signals_check();
    if (ending == ENDED_BY_PROMPT)
        return error_hint(error_new("`%s` waits for input from the terminal", run->plan->command),
                          "give it that input through a file, an option or a pipe");
    if (ending == ENDED_AT_MARK || (ending == ENDED_BY_EXIT && exit_is_fine))
        return NULL;

    AUTO_FREE char *how = ending == ENDED_BY_EXIT
                              ? status_describe(run->status)
                              : text_format("was still running after %g s", timeout_of(run->plan));
    struct error *err;
    if (run_has_mark(rules) && run->status == 0)
        err = error_context(explain_missed_mark(run), "`%s` %s", run->plan->command, how);
    else
        err = error_hint(error_new("`%s` %s", run->plan->command, how), "%s",
                         advice_after(run, ending));
    AUTO_FREE char *lines = output_last_lines(&run->output);
    text_append(&err->message, "%s", lines);
    return err;
}

static bool reads_number(const struct run_plan *plan)
{
    return plan->rules->printed.kind != PRINTED_NOTHING && !plan->is_training;
}

static struct error *open_streams(struct run *run)
{
    const struct run_plan *plan = run->plan;
    struct behaviour *behaviour = &run->result->behaviour;
    behaviour->output.limit = behaviour->errors.limit = reads_number(plan) ? MOST_SEARCHED_BYTES
                                                        : plan->keeps_behaviour
                                                            ? BEHAVIOUR_KEPT_BYTES
                                                            : 0;
    run->output = (struct output){.contents = {&behaviour->output, &behaviour->errors},
                                  .pattern = &plan->rules->ready};
    // What a killed program has not flushed is lost.
    bool needs_lines =
        plan->rules->ready.text || (plan->keeps_behaviour && run_has_mark(plan->rules));
    TRY(output_open(&run->output, needs_lines, run->events));
    return feed_open(plan->rules->input, run->events, &run->feed);
}

static struct error *start(struct run *run, struct child *child)
{
    const struct run_plan *plan = run->plan;
    TRY(shell_check(plan->command));
    AUTO_STRINGS char **argv = shell_arguments(plan->command);
    AUTO_STRINGS char **environment = NULL;
    if (plan->padding)
        arrput(environment, text_format("HUDDLE_PADDING=%0*d", (int)plan->padding, 0));
    const int *outputs = run->output.child_ends;
    TRY(child_start(&(struct child_plan){argv, environment, run->feed.child_end, outputs[0],
                                         outputs[1], .lean = true},
                    child));
    run->program = child->pid;
    if (plan->recording)
        return recorder_start(plan->recording, child, &run->recorder);
    if (plan->follower)
        return plan->follower->attach(plan->follower, child);
    if (!plan->module_table)
        return NULL;
    plan->module_table->follows_all_calls = plan->is_observed;
    if (plan->is_observed)
        run->observer = observer_new(plan->subjects, &run->result->observation);
    return tracer_attach(child, plan->module_table, &run->tracer);
}

static enum ending measure(struct run *run, struct child *child)
{
    double *values = run->result->sample.values;
    CLEANUP(counters) struct counters counters = counters_open(child->pid);
    watchdog_tie_group(child->pid);
    struct rusage before;
    getrusage(RUSAGE_CHILDREN, &before);

    double start_time = clock_now();
    if (run->plan->follower)
        run->plan->follower->begin(run->plan->follower);
    child_release(child);
    enum ending ending = wait_for_ending(run);
    values[METRIC_WALL_TIME] = clock_now() - start_time;

    end_processes(run, ending);
    watchdog_tie_group(0);
    add_usage_since(&before, run->result);
    counters_read(&counters, &run->result->sample);
    values[METRIC_PEAK_RSS] = (double)(run->result->observation.peak_rss ?: run->peak_rss);
    values[METRIC_PRINTED] = NAN;
    return ending;
}

static struct error *study(const struct run *run, enum ending ending)
{
    struct run_result *result = run->result;
    struct behaviour *behaviour = &result->behaviour;
    behaviour->is_cut_short = ending == ENDED_AT_MARK;
    behaviour->status = behaviour->is_cut_short ? 0 : run->status;
    behaviour->seconds =
        fmax(result->sample.values[METRIC_WALL_TIME], result->sample.values[METRIC_CPU_TIME]);
    if (run->plan->keeps_behaviour)
        behaviour_add_files(behaviour, &result->observation);
    if (run->recorder)
        TRY(recorder_finish(run->recorder, &(struct recording_result){0}));
    if (reads_number(run->plan))
        TRY(printed_read(&run->plan->rules->printed, &behaviour->output, &behaviour->errors,
                         &result->printed),
            "`%s`", run->plan->command);
    if (run->plan->rules->printed.kind == PRINTED_BENCHMARK) // its report is all measurement
        content_remove_between(&behaviour->output, '{', '}');
    return NULL;
}

struct error *run_command(const struct run_plan *plan, struct run_result *out)
{
    TRY(signals_check());
    CLEANUP(run)
    struct run run = {plan, out, epoll_create1(EPOLL_CLOEXEC), .feed = {NULL, -1, -1}};
    TRY(open_streams(&run));
    struct child child;
    TRY(start(&run, &child));

    bool minds_daemons = plan->is_rehearsal && !plan->rules->prepare;
    descendants_adopt(run_has_mark(plan->rules) || minds_daemons);
    enum ending ending = measure(&run, &child);
    descendants_adopt(false);
    if (minds_daemons)
        TRY(refuse_daemons(plan));
    output_finish(&run.output);
    TRY(check_ending(&run, ending));
    return study(&run, ending);
}

struct error *run_prepare(const struct run_rules *rules)
{
    if (!rules->prepare)
        return NULL;
    CLEANUP(run_result) struct run_result ignored = {0};
    struct run_plan plan = {.command = rules->prepare,
                            .rules = &(struct run_rules){.prepare = NULL}};
    struct error *err = run_command(&plan, &ignored);
    if (err && !signals_pending())
        return error_hint(error_context(err, "--prepare failed"), "fix that command");
    return err;
}

struct error *run_alone(struct run_plan plan, struct run_result *out)
{
    CLEANUP(module_table) struct module_table table = {&plan.rules->record_options};
    if (plan.rules->record_options.until)
        plan.module_table = &table;
    plan.is_training = true;
    TRY(run_prepare(plan.rules));
    return run_command(&plan, out);
}

struct error *run_untimed(struct run_plan plan)
{
    CLEANUP(run_result) struct run_result ignored = {0};
    return run_alone(plan, &ignored);
}

char **commands_own_programs(char *const *commands)
{
    char **programs = NULL;
    EACH (command, commands) {
        AUTO_FREE char *program = shell_program(*command);
        AUTO_FREE char *path = program && strchr(program, '/') ? path_resolve(program) : NULL;
        if (path && !path_is_system(path))
            strings_add_once(&programs, path);
    }
    return programs;
}
