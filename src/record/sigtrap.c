#include "record/sigtrap.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const uint64_t trap_bit = 1ULL << (SIGTRAP - 1);

static uint64_t get_mask(pid_t thread)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask);
    return mask;
}

static void set_mask(pid_t thread, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &mask);
}

static bool is_ignored(const struct process *process)
{
    return process->trap_action.handler == (uintptr_t)SIG_IGN;
}

void sigtrap_read_mask(struct thread *thread)
{
    thread->blocks_trap = get_mask(thread->id) & trap_bit;
}

// The new action is read on the way in, since the old one may be written over it.
void sigtrap_enter_sigaction(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    if ((int)arguments[0] == SIGTRAP && arguments[1])
        space_read(&thread->process->space, arguments[1], &thread->new_trap_action,
                   sizeof thread->new_trap_action);
}

void sigtrap_leave_sigaction(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    struct process *process = thread->process;
    if ((int)arguments[0] != SIGTRAP)
        return;
    if (arguments[2]) // another thread's breakpoint may just have reset the handler
        space_write(&process->space, arguments[2], &process->trap_action.handler,
                    sizeof process->trap_action.handler);
    if (arguments[1]) {
        process->trap_action = thread->new_trap_action;
        process->trap_action_is_lost = false;
    }
}

void sigtrap_forget_handler(struct process *process)
{
    if (!is_ignored(process)) {
        process->trap_action = (struct kernel_action){0};
        process->trap_action_is_lost = false;
    }
}

// Runs the thread through one system call. If it dies meanwhile, that news is left in place.
static bool run_system_call(pid_t thread)
{
    int signal = 0;
    for (int call_stops = 0; call_stops < 2;) {
        siginfo_t stop = {0};
        if (ptrace(PTRACE_SYSCALL, thread, 0, signal) != 0 ||
            TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)thread, &stop, WEXITED | WNOWAIT | __WALL)) ||
            stop.si_code != CLD_TRAPPED || stop.si_status >> 8 == PTRACE_EVENT_EXIT)
            return false;
        call_stops += stop.si_status == (SIGTRAP | 0x80);
        signal = stop.si_status == SIGSTOP ? SIGSTOP : 0; // the one that cannot be blocked
    }
    return true;
}

void sigtrap_restore_action(struct thread *thread)
{
    struct process *process = thread->process;
    if (!process->trap_action_is_lost)
        return;
    uint64_t instruction = space_find_system_call(&process->space);
    uint64_t scratch = cpu_scratch_address(thread->id, sizeof process->trap_action);
    if (!instruction ||
        !space_write(&process->space, scratch, &process->trap_action, sizeof process->trap_action))
        return;

    uint64_t mask = get_mask(thread->id);
    set_mask(thread->id, UINT64_MAX);
    struct system_call call = {SYS_rt_sigaction, {SIGTRAP, scratch, 0, sizeof mask}, 0};
    if (cpu_inject_system_call(thread->id, instruction, &call, run_system_call))
        process->trap_action_is_lost = false;
    set_mask(thread->id, mask);
}

void sigtrap_repair_after_breakpoint(struct thread *thread)
{
    struct process *process = thread->process;
    if (!thread->blocks_trap && !is_ignored(process))
        return;
    if (thread->blocks_trap)
        set_mask(thread->id, get_mask(thread->id) | trap_bit);
    process->trap_action_is_lost = process->trap_action.handler != (uintptr_t)SIG_DFL;

    // Ignoring a signal also discards it from every queue, and a thread that lost its breakpoint's
    // signal would run on from the wrong byte. Until it is safe, the tracer does the ignoring.
    if (!is_ignored(process) || process->thread_count == 1)
        sigtrap_restore_action(thread);
}

bool sigtrap_should_deliver(struct thread *thread, bool was_sent)
{
    struct process *process = thread->process;
    if (is_ignored(process))
        return !was_sent;
    if (process->trap_action.flags & SA_RESETHAND)
        process->trap_action.handler = (uintptr_t)SIG_DFL;
    return true;
}

bool sigtrap_is_queued(const struct thread *thread)
{
    if (get_mask(thread->id) & trap_bit)
        return false;
    siginfo_t queued;
    struct __ptrace_peeksiginfo_args next = {.nr = 1};
    for (; ptrace(PTRACE_PEEKSIGINFO, thread->id, &next, &queued) == 1; next.off++)
        if (queued.si_signo == SIGTRAP)
            return true;
    return false;
}
