#include "record/tracer.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "record/affinity.h"
#include "record/sigtrap.h"
#include "record/system_calls.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

struct thread_map {
    pid_t key;
    struct thread *value;
};

// A new thread's first stop, when it comes before its parent's report of it.
struct early_stop {
    pid_t key;
    int value;
};

struct tracer {
    struct catalog *catalog;
    struct thread_map *threads;
    struct early_stop *early_stops;
    struct affinity affinity;
    pid_t waiting_for_release; // stays stopped until the others are detached
    double start_time, release_time;
    bool reached_until, gave_way;
};

// Fork and exec both hand on what a process has set up for signals.
static struct process *process_after(const struct process *earlier, struct space space)
{
    struct process *process = must_calloc(1, sizeof *process);
    process->space = space;
    process->trap_action = earlier->trap_action;
    process->trap_action_is_lost = earlier->trap_action_is_lost;
    return process;
}

static struct thread *add_thread(struct tracer *tracer, pid_t id, struct process *process)
{
    struct thread *thread = must_calloc(1, sizeof *thread);
    *thread = (struct thread){.id = id, .process = process};
    process->thread_count++;
    hmput(tracer->threads, id, thread);
    return thread;
}

static void forget_thread(struct tracer *tracer, struct thread *thread)
{
    if (--thread->process->thread_count == 0) {
        space_cleanup(&thread->process->space);
        free(thread->process);
    }
    (void)hmdel(tracer->threads, thread->id);
    free(thread);
}

static void detach(struct tracer *tracer, struct thread *thread)
{
    affinity_unpin(&tracer->affinity);
    // This fails only if the thread was killed, and then its exit is still to be reported.
    if (ptrace(PTRACE_DETACH, thread->id, 0, 0) == 0)
        forget_thread(tracer, thread);
}

// A timed run has one breakpoint, and ends there. Once that is set, nothing else matters.
static bool follows_calls(const struct tracer *tracer, const struct thread *thread)
{
    return tracer->catalog->profile || !thread->process->space.regions;
}

static void resume(struct tracer *tracer, struct thread *thread, int signal)
{
    // An interrupt stops the thread again before its next instruction: to be detached, or, in a
    // signal handler, to have its new mask read.
    if (signal || !tracer_is_recording(tracer))
        ptrace(PTRACE_INTERRUPT, thread->id, 0, 0);
    bool follow = follows_calls(tracer, thread);
    thread->in_call &= follow;
    ptrace(follow ? PTRACE_SYSCALL : PTRACE_CONT, thread->id, 0, signal);
}

static void adopt(struct tracer *tracer, const struct thread *parent, pid_t id)
{
    struct process *process = parent->process;
    if (tgkill(process->space.pid, id, 0) != 0 && errno == ESRCH) { // not one of its threads
        process = process_after(parent->process, space_forked(&parent->process->space, id));
        if (!tracer_is_recording(tracer))
            space_disarm(&process->space);
    }
    add_thread(tracer, id, process);
    int early_status = hmget(tracer->early_stops, id);
    if (hmdel(tracer->early_stops, id))
        tracer_handle(tracer, id, early_status);
}

static pid_t event_subject(pid_t id)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, id, 0, &message);
    return (pid_t)message;
}

static void on_clone(struct tracer *tracer, struct thread *thread)
{
    pid_t child = event_subject(thread->id);
    // A child that was killed at once has come and gone already.
    if (child && hmgeti(tracer->threads, child) < 0 &&
        waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
        adopt(tracer, thread, child);
    resume(tracer, thread, 0);
}

// Whichever thread calls exec takes over the id of the process's first.
static void on_exec(struct tracer *tracer, pid_t id)
{
    struct thread *caller = hmget(tracer->threads, event_subject(id));
    if (!caller)
        return;
    struct process *process = process_after(caller->process, space_new(id));
    sigtrap_forget_handler(process);
    forget_thread(tracer, caller);
    if (hmget(tracer->threads, id))
        forget_thread(tracer, hmget(tracer->threads, id));

    struct thread *thread = add_thread(tracer, id, process);
    sigtrap_read_mask(thread);
    if (tracer_is_recording(tracer))
        space_map_program(&process->space, tracer->catalog);
    resume(tracer, thread, 0);
}

// Threads are let go as they exit: a first thread that lingers as a zombie could never be.
static void on_exit_stop(struct tracer *tracer, struct thread *thread)
{
    while (thread_is_cloning(thread) && hmlen(tracer->early_stops)) // killed before it could report
        adopt(tracer, thread, tracer->early_stops[0].key);
    detach(tracer, thread);
}

static void on_system_call(struct tracer *tracer, struct thread *thread)
{
    bool is_recording = tracer_is_recording(tracer);
    enum call_need need = system_call_observe(thread, is_recording ? tracer->catalog : NULL);
    if (need == CALL_NEEDS_OWN_AFFINITY)
        affinity_unpin(&tracer->affinity);
    if (need == CALL_NEEDS_OWN_AFFINITY_FOR_GOOD)
        affinity_forbid(&tracer->affinity);

    if (need == CALL_NEEDS_PROGRAM_FREE && is_recording) {
        tracer->gave_way = true;
        tracer->waiting_for_release = thread->id;
        tracer_release(tracer);
    } else if (need == CALL_NEEDS_PROGRAM_FREE || need == CALL_NEEDS_THREAD_FREE ||
               (!is_recording && thread->in_call && !thread->process->trap_action_is_lost)) {
        detach(tracer, thread);
    } else {
        resume(tracer, thread, 0);
    }
}

// An interrupt, a new thread's first stop, or job control.
static void on_pause(struct tracer *tracer, struct thread *thread, int signal)
{
    bool is_job_control = signal != SIGTRAP;
    if (!is_job_control)
        cpu_restart_interrupted_call(thread->id);
    bool has_trap_queued = sigtrap_is_queued(thread);
    if (!has_trap_queued) // or the mask would be the one that the trap has just changed
        sigtrap_read_mask(thread);

    if (tracer_is_recording(tracer)) {
        if (is_job_control)
            ptrace(PTRACE_LISTEN, thread->id, 0, 0);
        else
            resume(tracer, thread, 0);
    } else if (has_trap_queued) {
        ptrace(PTRACE_CONT, thread->id, 0, 0);
    } else {
        if (thread->process->thread_count == 1)
            sigtrap_restore_action(thread);
        detach(tracer, thread);
    }
}

static bool take_breakpoint(struct tracer *tracer, struct thread *thread)
{
    uint64_t address;
    struct module *module;
    struct site *site = cpu_trap_address(thread->id, &address)
                            ? space_take_breakpoint(&thread->process->space, address, &module)
                            : NULL;
    if (!site)
        return false;
    cpu_jump(thread->id, address);
    sigtrap_repair_after_breakpoint(thread);
    if (tracer_is_recording(tracer)) {
        catalog_note_call(tracer->catalog, module, site, thread->id, tracer_elapsed_ns(tracer));
        tracer->reached_until |= site->ends_run;
    }
    return true;
}

// Returns the signal to deliver.
static int on_trap(struct tracer *tracer, struct thread *thread)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->id, 0, &info);
    bool was_sent = info.si_code <= 0;
    // A blocked SIGTRAP that was already pending swallows the breakpoint's, and shows up instead.
    if ((!was_sent || thread->blocks_trap) && take_breakpoint(tracer, thread)) {
        if (was_sent)
            tgkill(thread->process->space.pid, thread->id, SIGTRAP);
        return 0;
    }
    return sigtrap_should_deliver(thread, was_sent) ? SIGTRAP : 0;
}

static void on_signal(struct tracer *tracer, struct thread *thread, int signal)
{
    if (signal == SIGTRAP)
        signal = on_trap(tracer, thread);
    else // a signal that the program ignores still wakes it when it is traced
        cpu_restart_interrupted_call(thread->id);
    resume(tracer, thread, signal);
}

static void dispatch(struct tracer *tracer, pid_t id, int status)
{
    struct thread *thread = hmget(tracer->threads, id);
    int event = status >> 16;
    if (!WIFSTOPPED(status)) {
        (void)hmdel(tracer->early_stops, id);
        if (thread)
            forget_thread(tracer, thread);
    } else if (event == PTRACE_EVENT_EXEC) {
        on_exec(tracer, id);
    } else if (!thread) {
        if (event == PTRACE_EVENT_STOP)
            hmput(tracer->early_stops, id, status);
        else if (event == PTRACE_EVENT_EXIT)
            ptrace(PTRACE_CONT, id, 0, 0);
    } else if (event == PTRACE_EVENT_EXIT) {
        on_exit_stop(tracer, thread);
    } else if (event == PTRACE_EVENT_STOP) {
        on_pause(tracer, thread, WSTOPSIG(status));
    } else if (event) {
        on_clone(tracer, thread);
    } else if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
        on_system_call(tracer, thread);
    } else {
        on_signal(tracer, thread, WSTOPSIG(status));
    }
}

// A parent in vfork may be waiting for that very thread, so it is not waited for in turn.
static void release_waiting_thread(struct tracer *tracer)
{
    for (ptrdiff_t i = 0; i < hmlen(tracer->threads); i++)
        if (tracer->threads[i].key != tracer->waiting_for_release &&
            !thread_is_cloning(tracer->threads[i].value))
            return;
    struct thread *thread = hmget(tracer->threads, tracer->waiting_for_release);
    tracer->waiting_for_release = 0;
    if (thread)
        detach(tracer, thread);
}

void tracer_handle(struct tracer *tracer, pid_t id, int status)
{
    // Not at other events, which come in the middle of the calls that hand a mask on.
    if (WIFSTOPPED(status) && status >> 16 == 0 && hmgeti(tracer->threads, id) >= 0)
        affinity_note_stop(&tracer->affinity, id);
    dispatch(tracer, id, status);
    if (tracer->waiting_for_release)
        release_waiting_thread(tracer);
}

void tracer_release(struct tracer *tracer)
{
    if (!tracer_is_recording(tracer))
        return;
    tracer->release_time = clock_now();
    affinity_forbid(&tracer->affinity);
    for (ptrdiff_t i = 0; i < hmlen(tracer->threads); i++) {
        struct thread *thread = tracer->threads[i].value;
        space_disarm(&thread->process->space);
        if (thread->id != tracer->waiting_for_release)
            ptrace(PTRACE_INTERRUPT, thread->id, 0, 0);
    }
}

static struct error *explain_refusal(void)
{
    struct error *err = error_errno("cannot trace the program: ptrace");
    AUTO_FREE char *scope = file_read_small("/proc/sys/kernel/yama/ptrace_scope");
    if (scope && *scope == '3')
        return error_hint(err,
                          "kernel.yama.ptrace_scope is 3; set it to 1 in /etc/sysctl.d and reboot");
    if (scope && *scope == '2')
        return error_hint(err, "allow it with: sudo sysctl kernel.yama.ptrace_scope=1");
    return error_hint(err,
                      "in a container, add --cap-add=SYS_PTRACE or allow ptrace in its seccomp "
                      "profile; and do not run huddle under a debugger or strace -f");
}

struct error *tracer_attach(struct child *child, struct catalog *catalog, struct tracer **out)
{
    long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD |
                   PTRACE_O_EXITKILL;
    if (ptrace(PTRACE_SEIZE, child->pid, 0, options) != 0) {
        struct error *err = explain_refusal();
        child_abandon(child);
        return err;
    }

    struct sigaction inherited;
    sigaction(SIGTRAP, NULL, &inherited);
    struct process huddle = {.trap_action.handler = (uintptr_t)inherited.sa_handler};

    struct tracer *tracer = must_calloc(1, sizeof *tracer);
    *tracer = (struct tracer){.catalog = catalog, .start_time = clock_now()};
    if (!catalog->profile) // a timed run is scheduled as it would be without huddle
        affinity_forbid(&tracer->affinity);
    add_thread(tracer, child->pid, process_after(&huddle, space_new(child->pid)));
    *out = tracer;
    return NULL;
}

struct error *tracer_check_allowed(void)
{
    struct child child;
    TRY(child_start(&(struct child_plan){.argv = (char *[]){"true", NULL}}, &child));
    struct error *err = ptrace(PTRACE_SEIZE, child.pid, 0, 0) == 0 ? NULL : explain_refusal();
    child_abandon(&child);
    return err;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    affinity_unpin(&tracer->affinity);
    while (hmlen(tracer->threads))
        forget_thread(tracer, tracer->threads[0].value);
    hmfree(tracer->threads);
    hmfree(tracer->early_stops);
    free(tracer);
}

bool tracer_is_recording(const struct tracer *tracer)
{
    return tracer->release_time == 0;
}

bool tracer_holds_threads(const struct tracer *tracer)
{
    return hmlen(tracer->threads) > 0;
}

bool tracer_reached_until(const struct tracer *tracer)
{
    return tracer->reached_until;
}

bool tracer_gave_way(const struct tracer *tracer)
{
    return tracer->gave_way;
}

uint64_t tracer_elapsed_ns(const struct tracer *tracer)
{
    double end = tracer_is_recording(tracer) ? clock_now() : tracer->release_time;
    return (uint64_t)((end - tracer->start_time) * 1e9);
}
