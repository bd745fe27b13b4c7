// attach.h: taking hold of a process, and what to tell the user if that is not allowed.
#pragma once

#include "base/process/child.h"
#include "record/process/thread_table.h"

// Why a process cannot have an agent, and is for the tracer.
struct refusal {
    const char *reason; // NULL if it can
    bool reads_own_code;
};

// A child that is not yet released; on failure it is abandoned. A tracee that gets breakpoints had
// better die with huddle, or they would kill it later.
MUST_USE struct error *attach_seize(struct child *child, bool dies_with_huddle);
// The same, and it is added to the table.
MUST_USE struct error *attach_to_child(struct child *child, struct thread_table *threads,
                                       bool dies_with_huddle);
// A tracee that has just been through exec.
struct thread *attach_after_exec(pid_t pid, struct thread_table *threads, bool dies_with_huddle);
// A running process, whose threads are left stopped for the main loop to hear of.
MUST_USE struct error *attach_to_running(pid_t pid, struct thread_table *threads);

// These three say why not. The first goes by errno, and abandons the child.
MUST_USE struct error *attach_fail(struct child *child);
MUST_USE struct error *attach_explain(pid_t pid, int error_number);
MUST_USE struct error *attach_refuse_second(pid_t pid, pid_t huddle); // 0 if that has died

// Whether the file that a thread is about to exec would lose its privileges under a tracer.
bool execs_privileged_program(struct address_space *space, pid_t thread, int folder,
                              uint64_t name_address);
// Tries it on a child of its own.
MUST_USE struct error *attach_check_allowed(void);
// The path of a running process's program, or why it is not to be had.
MUST_USE struct error *attach_find_program(pid_t pid, char **out);
