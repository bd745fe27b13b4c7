// affinity.h: keeps the tracer on the same CPU as the thread that keeps it busy.
//
// Left alone, the scheduler puts the two on different CPUs, and every stop then has to wake an
// idle one. In a virtual machine that is most of a stop's cost. So once a thread has stopped many
// times in a row, both are pinned. The thread gets its own mask back before any other thread is
// served, and before any call through which the program could see the pin or hand it on.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

// A zeroed struct has nothing pinned.
struct affinity {
    pid_t thread; // that stopped last
    unsigned streak;
    bool is_pinned;
    bool is_forbidden; // for good
    cpu_set_t shared, threads_own, tracers_own;
};

void affinity_note_stop(struct affinity *affinity, pid_t thread);
void affinity_unpin(struct affinity *affinity);
void affinity_forbid(struct affinity *affinity);
