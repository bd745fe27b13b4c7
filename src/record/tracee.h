// tracee.h: what the tracer knows of each traced process and thread.
#pragma once

#include "record/cpu.h"
#include "record/space.h"

// struct sigaction as the kernel has it.
struct kernel_action {
    uint64_t handler, flags, restorer, mask;
};

struct process {
    struct space space;
    size_t thread_count;
    struct kernel_action trap_action; // what the program believes SIGTRAP's action to be
    bool trap_action_is_lost;         // and the kernel no longer does
};

struct thread {
    pid_t id;
    struct process *process;
    bool blocks_trap;
    bool in_call;
    struct system_call call; // as it was entered
    struct kernel_action new_trap_action;
};
