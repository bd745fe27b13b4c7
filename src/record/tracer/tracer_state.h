// tracer_state.h: what tracer.c, which takes orders, shares with tracer_stops.c, which takes
// events.
#pragma once

#include "record/samples/stacks.h"
#include "record/tracer/affinity.h"
#include "record/tracer/breakpoints.h"

// A new thread's first stop, when it comes before its parent's report of it.
struct early_stop {
    pid_t key;
    int value;
};

struct tracer {
    struct module_table *module_table;
    struct thread_table thread_table;
    struct breakpoints breakpoints;
    struct branch_notes notes;
    int64_t burst; // branches; 0 until the first
    struct stacks *stacks;
    struct early_stop *early_stops;
    struct affinity affinity;
    pid_t waiting_for_release; // stays stopped until the others are detached
    bool reached_from, reached_until, gave_way;
};
