// inject.h: has a stopped thread make a system call for the tracer, and go on as if it had not.
#pragma once

#include "record/process/address_space.h"

// The thread must not be at the entry of a call of its own. Both return the call's result, or
// -ESRCH if it could not be made.
int64_t inject_call(struct address_space *space, pid_t thread, struct system_call call);
// The bytes go on the thread's stack and their address in that argument. They are read back after.
int64_t inject_call_with(struct address_space *space, pid_t thread, struct system_call call,
                         int argument, void *bytes, size_t size);

// Takes a thread that has stopped inside a call, as at an exec, to where calls can be injected.
bool inject_finish_call(pid_t thread);

// Runs one instruction, or none if a stop comes first. Returns the signal that it stopped with,
// or 0 if it has ended.
int inject_step(pid_t thread);

uint64_t thread_signal_mask(pid_t thread);
void thread_set_signal_mask(pid_t thread, uint64_t mask);
