// tracee.h: what the tracer knows of each traced process and thread.
#pragma once

#include "record/counter.h"
#include "record/follower.h"

// struct sigaction as the kernel has it.
struct kernel_action {
    uint64_t handler, flags, restorer, mask;
};

struct process {
    struct space space;
    struct region *map;        // of all its code
    struct counter *counter;   // NULL unless calls are counted
    struct follower *follower; // NULL unless branches are
    size_t thread_count;
    bool borrows_memory;              // as after vfork
    struct kernel_action trap_action; // what the program believes SIGTRAP's action to be
    bool trap_action_is_lost;         // and the kernel no longer does
};

struct thread {
    pid_t id;
    struct process *process;
    bool blocks_trap;
    bool in_call;
    bool is_suspended; // by job control
    bool owes_sample, owes_burst;
    bool is_in_cache;
    struct system_call call; // as it was entered
    bool is_restarting;      // a call that only the tracing cut short
    double wait_deadline;    // of its last epoll_wait
    struct kernel_action new_trap_action;
};

// With an address space of its own, after exec. Fork and exec both hand on SIGTRAP's action.
struct process *process_new(pid_t pid, const struct process *earlier, struct tally *tally);
struct process *process_forked(const struct process *parent, pid_t pid, bool shares_memory);
void process_free(struct process *process);

// Takes in an array of new regions, and frees it.
void process_map(struct process *process, struct region *regions);
void process_unmap(struct process *process, uint64_t start, uint64_t size);
// Takes all breakpoints and patches out. If there are patches, no thread may be running.
void process_disarm(struct process *process);

bool thread_is_cloning(const struct thread *thread);
uint64_t thread_clone_flags(const struct thread *thread);
