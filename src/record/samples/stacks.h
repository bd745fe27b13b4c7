// stacks.h: turns snapshots of threads into the frames and samples of a profile.
#pragma once

#include "record/process/tracee.h"
#include "record/samples/unwinder.h"

// Starts zeroed but for the first two.
struct stacks {
    struct module_table *module_table;
    uint64_t period_ns;
    uint64_t start_ns, end_ns; // of the window, by the monotonic clock
    struct unwinder unwinder;
    struct frame_map *frames;
};
void stacks_cleanup(struct stacks *stacks);

struct snapshot {
    pid_t thread;
    uint64_t time_ns;
    struct registers registers;
    struct stack_copy stack;
};

// Asks the kernel what a thread is called now.
void stacks_name_thread(struct stacks *stacks, pid_t thread);

// Both ignore what is outside the window.
void stacks_add(struct stacks *stacks, const struct region *map, const struct snapshot *snapshot);
void stacks_add_stopped(struct stacks *stacks, struct thread *thread);
