#include "record/foreground.h"

#include "base/array.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/signals.h"
#include "capture/capture.h"
#include "record/tracer.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

// The capture is saved as it grows, in case huddle itself is killed.
static const double checkpoint_seconds = 1;
// How close together the program and huddle get a signal that was sent to their process group.
static const double same_signal_seconds = 0.05;

struct session {
    const struct foreground_plan *plan;
    struct foreground_result *result;
    struct tracer *tracer;
    pid_t program;
    bool program_ended;
    double stop_time, checkpoint_time;
    size_t saved_calls;
    bool is_finished;
    struct error *save_error;

    double program_got[NSIG]; // when the program was last seen to get each signal
    int held_signal;          // sent to huddle, and to be passed on unless the program gets it too
    double held_since;
    bool suspend_requested;
};

static void save(struct session *session)
{
    struct profile *profile = session->plan->catalog->profile;
    profile->duration_ns = tracer_elapsed_ns(session->tracer);
    error_free(session->save_error);
    session->save_error = capture_write(session->plan->output, profile);
    session->saved_calls = arrlenu(profile->first_calls);
}

static bool ends_recording(int signal)
{
    return signal == SIGINT || signal == SIGTERM;
}

static void pass_on_held_signal(struct session *session)
{
    int signal = session->held_signal;
    session->held_signal = 0;
    if (signal && !session->program_ended &&
        session->program_got[signal] < session->held_since - same_signal_seconds)
        kill(session->program, signal);
    if (ends_recording(signal) || (signal && session->program_ended))
        tracer_release(session->tracer);
}

// The terminal signals the program itself. What is sent to huddle alone was meant for the program.
static void on_own_signal(struct session *session, struct caught_signal caught)
{
    session->suspend_requested |= caught.number == SIGTSTP;
    if (caught.sender == session->program) // to its parent, or to its whole process group
        return;
    if (!caught.from_terminal) {
        pass_on_held_signal(session);
        session->held_signal = caught.number;
        session->held_since = clock_now();
    } else if (ends_recording(caught.number)) {
        tracer_release(session->tracer);
    }
}

// The shell waits for huddle, so huddle stops when job control has stopped the program.
static void follow_job_control(struct session *session, int status, bool was_traced)
{
    int signal = WSTOPSIG(status);
    bool has_stopped = !was_traced || (status >> 16 != 0 && signal != SIGTRAP);
    if (!has_stopped || (signal == SIGSTOP && !session->suspend_requested))
        return;
    session->suspend_requested = false;
    raise(SIGSTOP);
}

static void on_child_event(struct session *session, const struct child_event *event)
{
    bool was_traced = tracer_holds_threads(session->tracer);
    bool is_signal = WIFSTOPPED(event->status) && event->status >> 16 == 0;
    if (is_signal && WSTOPSIG(event->status) < NSIG && WSTOPSIG(event->status) != SIGTRAP)
        session->program_got[WSTOPSIG(event->status)] = clock_now();
    tracer_handle(session->tracer, event->pid, event->status);
    if (tracer_reached_until(session->tracer))
        tracer_release(session->tracer);
    if (event->pid != session->program)
        return;
    if (WIFSTOPPED(event->status)) {
        follow_job_control(session, event->status, was_traced);
        return;
    }

    session->program_ended = true;
    session->result->status = event->status;
    // A launcher may leave the real program running. It is followed only if the user gave an end.
    if (!session->plan->catalog->selection->until && session->stop_time == NO_DEADLINE) {
        session->result->left_running =
            tracer_is_recording(session->tracer) && tracer_holds_threads(session->tracer);
        tracer_release(session->tracer);
    }
}

static double next_deadline(const struct session *session)
{
    double deadline =
        session->held_signal ? session->held_since + same_signal_seconds : NO_DEADLINE;
    if (tracer_is_recording(session->tracer))
        deadline = fmin(deadline, fmin(session->stop_time, session->checkpoint_time));
    return deadline;
}

static void on_deadline(struct session *session)
{
    double now = clock_now();
    if (now >= session->held_since + same_signal_seconds)
        pass_on_held_signal(session);
    if (now >= session->stop_time)
        tracer_release(session->tracer);
    if (now >= session->checkpoint_time) {
        const char *output = session->plan->output;
        if (arrlenu(session->plan->catalog->profile->first_calls) > session->saved_calls &&
            (path_is_file(output) || !path_exists(output)))
            save(session);
        session->checkpoint_time = deadline_after(checkpoint_seconds);
    }
}

static void finish_recording(struct session *session)
{
    tracer_release(session->tracer);
    save(session);
    session->is_finished = true;
    session->result->reached_until = tracer_reached_until(session->tracer);
    session->result->gave_way = tracer_gave_way(session->tracer);
}

static void supervise(struct session *session)
{
    while (!session->program_ended || !session->is_finished) {
        struct child_watch watch = {-1, next_deadline(session), !session->is_finished};
        struct child_event event = child_next_event(&watch);
        struct caught_signal caught;
        if (event.kind == CHILD_CHANGED)
            on_child_event(session, &event);
        else if (event.kind == CHILD_DEADLINE)
            on_deadline(session);
        else if (signal_take(&caught))
            on_own_signal(session, caught);

        bool none_left = event.kind == CHILD_NONE_LEFT;
        session->program_ended |= none_left;
        if (!session->is_finished && (none_left || !tracer_holds_threads(session->tracer)))
            finish_recording(session);
    }
}

// Each traced process takes a descriptor. The program has been forked, and keeps its own limit.
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct error *record_in_foreground(const struct foreground_plan *plan,
                                   struct foreground_result *out)
{
    static const int relayed[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
                                  SIGUSR2, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(relayed); i++)
        signal_catch(relayed[i]);

    struct child child;
    TRY(child_start(&(struct child_plan){.argv = plan->argv}, &child));
    CLEANUP(tracer) struct tracer *tracer = NULL;
    TRY(tracer_attach(&child, plan->catalog, &tracer));
    raise_descriptor_limit();
    child_release(&child);

    struct session session = {
        .plan = plan,
        .result = out,
        .tracer = tracer,
        .program = child.pid,
        .stop_time = deadline_after(plan->seconds),
        .checkpoint_time = deadline_after(checkpoint_seconds),
    };
    supervise(&session);
    // Nothing is left to pass a late signal on to, and it must not become huddle's own ending.
    for (struct caught_signal late; signal_take(&late);)
        continue;
    return session.save_error;
}
