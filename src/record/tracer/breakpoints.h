// breakpoints.h: what happens when a thread runs into a breakpoint, and how they come and go in a
// program that is under way.
#pragma once

#include "record/process/thread_table.h"

struct breakpoints {
    struct module_table *module_table;
    struct thread_table *thread_table;
    bool are_removed;
};

enum breakpoint {
    BREAKPOINT_FOREIGN, // the program's own
    BREAKPOINT_PASSED,
    // At these two the thread must not run on until the tracer's owner has had its turn.
    BREAKPOINT_STARTS_WINDOW,
    BREAKPOINT_ENDS_RUN,
};

enum breakpoint breakpoint_take(struct breakpoints *breakpoints, struct thread *thread);
// Arms every function that is to be recorded, as the window opens.
void breakpoints_arm_all(struct breakpoints *breakpoints);
// Leaves every thread but `stopped` interrupted.
void breakpoints_remove_all(struct breakpoints *breakpoints, pid_t stopped);
