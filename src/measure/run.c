#include "measure/run.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/descendants.h"
#include "base/minder.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/counters.h"
#include "record/tracer.h"

#include <sys/resource.h>
#include <sys/wait.h>

// Only for a run that is meant to be ended early: it would otherwise hang on a misspelt name.
static const double default_timeout = 60;
static const double seconds_before_advice = 5, seconds_to_shut_down = 2;
enum {
    DISK_BLOCK_BYTES = 512,
    STATUS_NOT_FOUND = 127, // from a shell, and from the dynamic loader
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
    struct output *output;
    struct tracer *tracer;
    pid_t program;
    int status;
    uint64_t peak_rss;
};

static bool has_mark(const struct run_rules *rules)
{
    return rules->selection.until || rules->ready.text;
}

static double timeout_of(const struct run_rules *rules)
{
    return rules->timeout == 0 && has_mark(rules) ? default_timeout : rules->timeout;
}

static enum ending on_child_event(struct run *run, const struct child_event *event)
{
    if (run->tracer) {
        tracer_handle(run->tracer, event->pid, event->status);
        if (tracer_reached_until(run->tracer))
            return ENDED_AT_MARK;
    }
    if (WIFSTOPPED(event->status) && WSTOPSIG(event->status) == SIGTTIN)
        return ENDED_BY_PROMPT;
    if (WIFSTOPPED(event->status) || event->pid != run->program)
        return NOT_ENDED;
    run->status = event->status;
    run->peak_rss = event->peak_rss;
    // A launcher that succeeds may have left the real program on its way to the mark.
    return has_mark(run->plan->rules) && event->status == 0 ? NOT_ENDED : ENDED_BY_EXIT;
}

static enum ending wait_for_ending(struct run *run)
{
    const struct catalog *catalog = run->plan->catalog;
    struct child_watch watch = {
        .output = run->output->watched,
        .deadline = deadline_after(timeout_of(run->plan->rules)),
        .eager = catalog && catalog->profile,
    };
    bool owes_advice = run->plan->is_rehearsal && watch.deadline == NO_DEADLINE;
    if (owes_advice)
        watch.deadline = deadline_after(seconds_before_advice);
    enum ending ending = NOT_ENDED;
    while (ending == NOT_ENDED) {
        struct child_event event = child_next_event(&watch);
        if (event.kind == CHILD_SIGNAL_NOTED)
            return ENDED_BY_SIGNAL;
        if (event.kind == CHILD_DEADLINE && !owes_advice)
            return ENDED_BY_TIMEOUT;
        if (event.kind == CHILD_DEADLINE) {
            say("waiting for it to exit; if it never does, end it with --until or --ready");
            watch.deadline = NO_DEADLINE;
        }
        if (event.kind == CHILD_CHANGED)
            ending = on_child_event(run, &event);
        if (event.kind == CHILD_NONE_LEFT)
            ending = ENDED_BY_EXIT;
        if ((event.kind == CHILD_OUTPUT_READY || ending == ENDED_BY_EXIT) &&
            output_saw_pattern(run->output))
            return ENDED_AT_MARK;
    }
    return ending;
}

// What the command left running is its own affair, and goes on without huddle.
static void release_leftovers(struct tracer *tracer)
{
    tracer_release(tracer);
    while (tracer_holds_threads(tracer)) {
        struct child_event event = child_next_event(&(struct child_watch){-1, NO_DEADLINE, false});
        if (event.kind != CHILD_CHANGED)
            break;
        tracer_handle(tracer, event.pid, event.status);
    }
}

static const char *own_program_left_running(const struct catalog *catalog)
{
    AUTO_STRINGS char **programs = descendants_programs();
    EACH (module, catalog->modules)
        if (!path_is_system((*module)->path) && strings_contain(programs, (*module)->path))
            return (*module)->path;
    return NULL;
}

static struct error *refuse_daemons(const struct run_plan *plan)
{
    double deadline = deadline_after(seconds_to_shut_down);
    const char *program;
    while ((program = own_program_left_running(plan->catalog)) && clock_now() < deadline)
        usleep(10000);
    if (!program)
        return NULL;
    descendants_interrupt();
    return error_hint(
        error_new("`%s` left %s running, as every timed run would; huddle has ended it",
                  plan->command, path_short(program)),
        "keep it in the foreground with --ready or --until, have the command stop it, or stop it "
        "in --prepare");
}

static void add_usage_since(const struct rusage *before, struct sample *sample)
{
    struct rusage now;
    getrusage(RUSAGE_CHILDREN, &now);
    double *values = sample->values;
    values[METRIC_CPU_TIME] = seconds_of(now.ru_utime) - seconds_of(before->ru_utime) +
                              seconds_of(now.ru_stime) - seconds_of(before->ru_stime);
    values[METRIC_MINOR_FAULTS] = (double)(now.ru_minflt - before->ru_minflt);
    values[METRIC_MAJOR_FAULTS] = (double)(now.ru_majflt - before->ru_majflt);
    values[METRIC_BYTES_READ] = (double)(now.ru_inblock - before->ru_inblock) * DISK_BLOCK_BYTES;
}

static struct error *explain_missed_mark(const struct run *run)
{
    const struct run_rules *rules = run->plan->rules;
    if (rules->selection.until)
        return catalog_mark_missed(run->plan->catalog);
    return error_hint(error_new("no line of its output matched `%s`", rules->ready.text),
                      "check the pattern, or raise --timeout");
}

static const char *advice_after(const struct run *run, enum ending ending)
{
    if (ending == ENDED_BY_TIMEOUT)
        return "end it with --until or --ready, or raise --timeout";
    if (WIFEXITED(run->status) && WEXITSTATUS(run->status) == STATUS_NOT_FOUND)
        return "check that it and its libraries can be found; a program in this folder is ./NAME";
    return has_mark(run->plan->rules)
               ? "check that it starts on its own"
               : "fix the command; if it is meant to fail, add --allow-failure";
}

static struct error *judge(const struct run *run, enum ending ending)
{
    const struct run_rules *rules = run->plan->rules;
    bool exit_is_fine = !has_mark(rules) && (run->status == 0 || rules->allow_failure);
    if (ending == ENDED_BY_SIGNAL)
        return signals_check();
    if (ending == ENDED_BY_PROMPT)
        return error_hint(error_new("`%s` waits for input from the terminal", run->plan->command),
                          "give it that input through a file, an option or a pipe");
    if (ending == ENDED_AT_MARK || (ending == ENDED_BY_EXIT && exit_is_fine))
        return NULL;

    AUTO_FREE char *how = ending == ENDED_BY_EXIT
                              ? status_describe(run->status)
                              : text_format("was still running after %g s", timeout_of(rules));
    struct error *err;
    if (has_mark(rules) && run->status == 0)
        err = error_context(explain_missed_mark(run), "`%s` %s", run->plan->command, how);
    else
        err = error_hint(error_new("`%s` %s", run->plan->command, how), "%s",
                         advice_after(run, ending));
    AUTO_FREE char *lines = output_last_lines(run->output);
    text_append(&err->message, "%s", lines);
    return err;
}

static struct error *study_output(const struct run_plan *plan, const struct output *output,
                                  struct run_result *result)
{
    const struct printed_rule *rule = &plan->rules->printed;
    AUTO_ARRAY uint8_t *out = NULL;
    AUTO_ARRAY uint8_t *errors = NULL;
    TRY(output_read(output->output_end, &out));
    if (plan->hashes_output)
        result->output_hash = printed_hash_rest(rule, out);
    if (rule->kind == PRINTED_NOTHING)
        return NULL;
    TRY(output_read(output->error_end, &errors));
    TRY(printed_read(rule, out, errors, &result->sample.values[METRIC_PRINTED]), "`%s`",
        plan->command);
    return NULL;
}

static struct error *start(const struct run_plan *plan, const struct output *output,
                           struct child *child)
{
    AUTO_STRINGS char **argv = shell_arguments(plan->command);
    AUTO_STRINGS char **environment = NULL;
    if (plan->padding)
        arrput(environment, text_format("HUDDLE_PADDING=%0*d", (int)plan->padding, 0));
    return child_start(&(struct child_plan){argv, environment, output->input_end,
                                            output->output_end, output->error_end, .lean = true},
                       child);
}

struct error *run_command(const struct run_plan *plan, struct run_result *out)
{
    TRY(signals_check());
    CLEANUP(output) struct output output;
    bool keeps_output = plan->hashes_output || plan->rules->printed.kind != PRINTED_NOTHING;
    TRY(output_open(&plan->rules->ready, keeps_output, &output));
    struct child child;
    TRY(start(plan, &output, &child));
    CLEANUP(tracer) struct tracer *tracer = NULL;
    if (plan->catalog)
        TRY(tracer_attach(&child, plan->catalog, &tracer));
    CLEANUP(counters) struct counters counters = counters_open(child.pid);
    bool minds_daemons = plan->is_rehearsal && !plan->rules->prepare;
    descendants_adopt(has_mark(plan->rules) || minds_daemons);
    minder_tie_group(child.pid);
    struct rusage before;
    getrusage(RUSAGE_CHILDREN, &before);

    struct run run = {.plan = plan, .output = &output, .tracer = tracer, .program = child.pid};
    double start_time = clock_now();
    child_release(&child);
    enum ending ending = wait_for_ending(&run);
    out->sample.values[METRIC_WALL_TIME] = clock_now() - start_time;

    if (ending != ENDED_BY_EXIT || has_mark(plan->rules)) {
        uint64_t peak_of_killed = descendants_kill();
        run.peak_rss = MAX(run.peak_rss, peak_of_killed);
    } else if (tracer) {
        release_leftovers(tracer);
    }
    minder_tie_group(0);
    add_usage_since(&before, &out->sample);
    counters_read(&counters, &out->sample);
    out->sample.values[METRIC_PEAK_RSS] = (double)run.peak_rss;
    out->status = ending == ENDED_AT_MARK ? 0 : run.status;
    out->sample.values[METRIC_PRINTED] = NAN;
    descendants_adopt(false);
    if (minds_daemons)
        TRY(refuse_daemons(plan));
    TRY(judge(&run, ending));
    return keeps_output ? study_output(plan, &output, out) : NULL;
}

struct error *run_prepare(const struct run_rules *rules)
{
    if (!rules->prepare)
        return NULL;
    struct run_result ignored;
    struct run_plan plan = {.command = rules->prepare,
                            .rules = &(struct run_rules){.prepare = NULL}};
    struct error *err = run_command(&plan, &ignored);
    if (err && !signals_pending())
        return error_hint(error_context(err, "--prepare failed"), "fix that command");
    return err;
}

char *command_program(const char *command)
{
    AUTO_STRINGS char **argv = shell_arguments(command);
    return text_equal(argv[0], "/bin/sh") ? NULL : must_strdup(argv[0]);
}

char **commands_own_programs(char *const *commands)
{
    char **programs = NULL;
    EACH (command, commands) {
        AUTO_FREE char *program = command_program(*command);
        AUTO_FREE char *path = program && strchr(program, '/') ? path_resolve(program) : NULL;
        if (path && !path_is_system(path))
            strings_add_once(&programs, path);
    }
    return programs;
}
