#include "record/crew.h"

#include "base/clock.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

// One that takes longer is deep in the kernel, and stops before it runs any of its own code.
static const double longest_freeze_seconds = 1;

struct thread *crew_after(struct crew *crew, const struct thread *thread)
{
    ptrdiff_t next = thread ? hmgeti(crew->threads, thread->id) + 1 : 0;
    return next < hmlen(crew->threads) ? crew->threads[next].value : NULL;
}

struct thread *crew_add(struct crew *crew, pid_t id, struct process *process)
{
    struct thread *thread = must_calloc(1, sizeof *thread);
    *thread = (struct thread){.id = id, .process = process};
    process->thread_count++;
    hmput(crew->threads, id, thread);
    return thread;
}

struct thread *crew_find(struct crew *crew, pid_t id)
{
    return hmget(crew->threads, id);
}

void crew_forget(struct crew *crew, struct thread *thread)
{
    if (--thread->process->thread_count == 0)
        process_free(thread->process);
    (void)hmdel(crew->threads, thread->id);
    free(thread);
}

void crew_cleanup(struct crew *crew)
{
    while (hmlen(crew->threads))
        crew_forget(crew, crew->threads[0].value);
    hmfree(crew->threads);
}

static bool is_running(const struct thread *thread)
{
    siginfo_t news = {0};
    return !thread_is_cloning(thread) && // in vfork, it waits for its child
           waitid(P_PID, (id_t)thread->id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           news.si_pid == 0;
}

void crew_freeze(struct crew *crew, const struct process *process, pid_t stopped)
{
    AUTO_ARRAY struct thread **waited_for = NULL;
    EACH_THREAD (thread, crew)
        if (thread->id != stopped && (!process || thread->process == process) &&
            ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0)
            arrput(waited_for, thread);
    double deadline = deadline_after(longest_freeze_seconds);
    EACH (thread, waited_for)
        while (is_running(*thread) && clock_now() < deadline)
            usleep(20);
}
