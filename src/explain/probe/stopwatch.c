#include "explain/probe/stopwatch.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>

// More than this is a busy machine's doing, and not the usual delay of a stop.
static const double longest_delay_ns = 100e3;

// Where the kernel keeps no such figures they stay zero, and only the time that passed counts.
static void read_schedule(struct thread_watch *thread)
{
    char path[64], text[96] = "", *at = text;
    snprintf(path, sizeof path, "/proc/%d/schedstat", thread->id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read(fd, text, sizeof text - 1) <= 0)
        return;
    thread->cpu_ns = strtoull(at, &at, 10);
    thread->queued_ns = strtoull(at, &at, 10);
    thread->slices = strtoull(at, &at, 10);
}

static double passed_since(const struct stopwatch *watch, uint64_t then, uint64_t now)
{
    return fmax(0, (double)(now - then) - watch->delay_ns);
}

static void advance(struct stopwatch *watch, uint64_t now)
{
    watch->now_ns =
        fmax(watch->now_ns, watch->leaders_ns + passed_since(watch, watch->resumed_at, now));
}

void stopwatch_stop(struct stopwatch *watch, struct thread_watch *thread)
{
    uint64_t now = clock_now_ns();
    ptrace(PTRACE_GETEVENTMSG, thread->id, 0, &(unsigned long){0}); // waits until it is off its CPU
    struct thread_watch before = *thread;
    read_schedule(thread);
    double cpu_ns = (double)(thread->cpu_ns - before.cpu_ns);
    double ns = passed_since(watch, thread->resumed_at ?: now, now);
    thread->has_slept = thread->slices != before.slices + 1;
    if (thread->has_slept && watch->leaves_out_queues)
        ns = fmax(fmin(cpu_ns, ns), ns - (double)(thread->queued_ns - before.queued_ns));
    if (thread->resumed_at && !thread->has_slept) {
        double delay_ns = (double)(now - thread->resumed_at) - cpu_ns;
        watch->delay_ns = fmax(0, fmin(delay_ns, longest_delay_ns));
        arrput(watch->stretches, cpu_ns);
        ns = cpu_ns;
    }
    thread->last_ns = fmax(0, ns - watch->stop_ns);
    thread->ns += thread->last_ns;

    if (thread->id == watch->resumed)
        watch->now_ns = fmax(watch->now_ns, watch->leaders_ns + thread->last_ns);
    else
        advance(watch, now);
    if (thread->leads)
        watch->leaders_ns = watch->now_ns;
}

void stopwatch_skip_steps(struct thread_watch *thread)
{
    read_schedule(thread);
}

void stopwatch_charge(struct stopwatch *watch, struct thread_watch *thread, double ns)
{
    thread->ns += ns;
    if (thread->leads)
        watch->leaders_ns = watch->now_ns += ns;
}

void stopwatch_resume(struct stopwatch *watch, struct thread_watch *thread)
{
    thread->resumed_at = clock_now_ns();
    if (thread->leads) {
        watch->resumed = thread->id;
        watch->resumed_at = thread->resumed_at;
    }
}

void stopwatch_read(struct stopwatch *watch)
{
    advance(watch, clock_now_ns());
}

// Between one system call or constructor and the next, a loader does next to nothing.
double stopwatch_cost_of_stop(struct stopwatch *watch)
{
    SORT(watch->stretches, compare_double);
    return watch->stretches ? watch->stretches[arrlen(watch->stretches) / 4] : 0;
}

void stopwatch_cleanup(struct stopwatch *watch)
{
    arrfree(watch->stretches);
}

// The kernel has three clocks for each process, of which libc names only the exact one.
bool cpu_time_of(pid_t process, struct cpu_time *out)
{
    enum {
        SAMPLED,
        SAMPLED_USER,
        EXACT,
        KINDS
    };
    double ns[KINDS];
    for (unsigned kind = 0; kind < KINDS; kind++) {
        struct timespec time;
        if (clock_gettime((clockid_t)(~(unsigned)process << 3 | kind), &time) != 0)
            return false;
        ns[kind] = (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
    }
    *out = (struct cpu_time){ns[EXACT], ns[SAMPLED], ns[SAMPLED_USER]};
    return true;
}
