// system_calls.h: what a traced thread's system calls mean for the tracer.
//
// Watching calls, rather than a loader's debugging hooks, finds modules whoever maps them, and is
// the only way to know the signal mask at a breakpoint.
#pragma once

#include "record/process/tracee.h"

enum call_need {
    CALL_NEEDS_NOTHING,
    CALL_NEEDS_OWN_AFFINITY,          // it reads the thread's CPU mask, sets it, or hands it on
    CALL_NEEDS_OWN_AFFINITY_FOR_GOOD, // it opens a file that shows the mask
    CALL_NEEDS_THREAD_FREE,           // it starts a privileged program, which tracing would demote
    CALL_NEEDS_PROGRAM_FREE, // it uses ptrace, rewrites code, or makes an untraceable child
};

// Call at each system call stop. New modules are armed unless `table` is NULL.
enum call_need system_call_observe(struct thread *thread, struct module_table *table);
