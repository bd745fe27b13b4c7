// attach.h: taking hold of a process, and what to tell the user if that is not allowed.
#pragma once

#include "base/process/child.h"
#include "record/process/thread_table.h"

// A child that is not yet released; on failure it is abandoned. If huddle dies, so do these
// tracees: their breakpoints would kill them anyway.
MUST_USE struct error *attach_to_child(struct child *child, struct thread_table *threads,
                                       struct call_edges *edges);
// A running process, whose threads are left stopped for the main loop to hear of.
MUST_USE struct error *attach_to_running(pid_t pid, struct thread_table *threads,
                                         struct call_edges *edges);

// Tries it on a child of its own.
MUST_USE struct error *attach_check_allowed(void);
// The path of a running process's program, or why it is not to be had.
MUST_USE struct error *attach_find_program(pid_t pid, char **out);
