#include "record/process/thread_table.h"

#include "base/clock.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

// One that takes longer is deep in the kernel, and stops before it runs any of its own code.
static const double longest_freeze_seconds = 1;

struct thread *thread_table_after(struct thread_table *threads, const struct thread *thread)
{
    ptrdiff_t next = thread ? hmgeti(threads->threads, thread->id) + 1 : 0;
    return next < hmlen(threads->threads) ? threads->threads[next].value : NULL;
}

struct thread *thread_table_add(struct thread_table *threads, pid_t id, struct process *process)
{
    struct thread *thread = must_calloc(1, sizeof *thread);
    *thread = (struct thread){.id = id, .process = process};
    process->thread_count++;
    hmput(threads->threads, id, thread);
    return thread;
}

struct thread *thread_table_find(struct thread_table *threads, pid_t id)
{
    return hmget(threads->threads, id);
}

struct process **thread_table_processes(struct thread_table *threads)
{
    struct process **processes = NULL;
    EACH_THREAD (thread, threads) {
        bool is_new = true;
        EACH (known, processes)
            is_new &= *known != thread->process;
        if (is_new)
            arrput(processes, thread->process);
    }
    return processes;
}

void thread_table_forget(struct thread_table *threads, struct thread *thread)
{
    if (--thread->process->thread_count == 0)
        process_free(thread->process);
    (void)hmdel(threads->threads, thread->id);
    free(thread);
}

void thread_table_cleanup(struct thread_table *threads)
{
    while (hmlen(threads->threads))
        thread_table_forget(threads, threads->threads[0].value);
    hmfree(threads->threads);
}

static bool is_running(const struct thread *thread)
{
    siginfo_t news = {0};
    return !thread_is_cloning(thread) && // in vfork, it waits for its child
           waitid(P_PID, (id_t)thread->id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           news.si_pid == 0;
}

void thread_table_freeze(struct thread_table *threads, const struct process *process, pid_t stopped)
{
    AUTO_ARRAY struct thread **waited_for = NULL;
    EACH_THREAD (thread, threads)
        if (thread->id != stopped && (!process || thread->process == process) &&
            ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0)
            arrput(waited_for, thread);
    double deadline = deadline_after(longest_freeze_seconds);
    EACH (thread, waited_for)
        while (is_running(*thread) && clock_now() < deadline)
            usleep(20);
}
