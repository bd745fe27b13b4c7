#include "record/process/tracee.h"

#include <sched.h>
#include <sys/syscall.h>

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
        address_space_read(&thread->process->space, thread->call.arguments[0], &flags,
                           sizeof flags);
    return flags;
}
