#include "record/tracee.h"

#include <sched.h>
#include <sys/syscall.h>

struct process *process_new(pid_t pid, const struct process *earlier, struct tally *tally)
{
    struct process *process = must_calloc(1, sizeof *process);
    process->space = space_new(pid);
    process->counter = tally ? counter_new(tally) : NULL;
    process->trap_action = earlier->trap_action;
    process->trap_action_is_lost = earlier->trap_action_is_lost;
    return process;
}

struct process *process_forked(const struct process *parent, pid_t pid, bool shares_memory)
{
    struct process *process = process_new(pid, parent, NULL);
    process->space = space_forked(&parent->space, pid);
    process->borrows_memory = shares_memory;
    process->map = code_map_copy(parent->map);
    if (parent->counter)
        process->counter = shares_memory ? counter_shared(parent->counter)
                                         : counter_forked(parent->counter, &process->space);
    return process;
}

void process_free(struct process *process)
{
    counter_free(process->counter);
    follower_free(process->follower);
    space_cleanup(&process->space);
    arrfree(process->map);
    free(process);
}

void process_map(struct process *process, struct region *regions)
{
    EACH (region, regions) {
        arrput(process->map, *region);
        if (process->counter)
            counter_note_region(process->counter, region);
        space_map(&process->space, region);
    }
    arrfree(regions);
}

void process_unmap(struct process *process, uint64_t start, uint64_t size)
{
    uint64_t end = start + roundup(size, (uint64_t)getpagesize());
    if (process->follower && code_map_overlaps(process->map, start, end))
        follower_forget(process->follower, start, end);
    code_map_remove(&process->map, start, end);
    code_map_remove(&process->space.regions, start, end);
}

void process_disarm(struct process *process)
{
    if (process->counter && !process->space.is_disarmed)
        counter_stop(process->counter, &process->space);
    space_disarm(&process->space);
}

bool thread_is_cloning(const struct thread *thread)
{
    long number = thread->call.number;
    return thread->in_call && (number == SYS_clone || number == SYS_clone3 || number == SYS_fork ||
                               number == SYS_vfork);
}

uint64_t thread_clone_flags(const struct thread *thread)
{
    if (thread->call.number == SYS_vfork)
        return CLONE_VM | CLONE_VFORK;
    uint64_t flags = thread->call.number == SYS_clone ? thread->call.arguments[0] : 0;
    if (thread->call.number == SYS_clone3)
        space_read(&thread->process->space, thread->call.arguments[0], &flags, sizeof flags);
    return flags;
}
