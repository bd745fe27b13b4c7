// sigtrap.h: keeps breakpoints from changing what a program has set up for SIGTRAP.
//
// When a thread traps while SIGTRAP is blocked or ignored, the kernel unblocks the signal and
// resets its action, and keeps no trace of what they were. So the tracer follows both all along,
// and puts them back after each such breakpoint.
#pragma once

#include "record/process/tracee.h"

// Call at every stop after which the thread's mask may have changed.
void sigtrap_read_mask(struct thread *thread);
// Call as the thread enters and leaves rt_sigaction.
void sigtrap_enter_sigaction(struct thread *thread);
void sigtrap_leave_sigaction(struct thread *thread);
// For a process that was running before it was traced.
void sigtrap_learn_action(struct thread *thread);
// Call on exec. Handlers are forgotten, but an ignored signal stays ignored.
void sigtrap_forget_handler(struct process *process);

void sigtrap_repair_after_breakpoint(struct thread *thread);
void sigtrap_note_step(struct process *process); // which traps too, though never while blocked
// Reinstates the action if it is lost. The thread must not be at the entry of a system call.
void sigtrap_restore_action(struct thread *thread);

bool sigtrap_has_handler(const struct process *process);
// With the other threads stopped: reinstates the handler if a breakpoint has just taken it away.
void sigtrap_secure_handler(struct thread *thread);

// For a SIGTRAP that is the program's own: whether to deliver it.
bool sigtrap_should_deliver(struct thread *thread, bool was_sent);
// Whether the thread has run into a breakpoint and not yet reported it.
bool sigtrap_is_queued(const struct thread *thread);
// The same, or it has and the tracer has yet to deal with that.
bool sigtrap_is_outstanding(const struct thread *thread);
