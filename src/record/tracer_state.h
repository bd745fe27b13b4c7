// tracer_state.h: what tracer.c, which takes orders, shares with tracer_stops.c, which takes
// events.
#pragma once

#include "record/affinity.h"
#include "record/breakpoints.h"
#include "record/tracer.h"

// A new thread's first stop, when it comes before its parent's report of it.
struct early_stop {
    pid_t key;
    int value;
};

struct tracer {
    struct catalog *catalog;
    struct crew crew;
    struct breakpoints breakpoints;
    struct tally tally;
    struct branch_notes notes;
    int64_t burst; // branches; 0 until the first
    struct stacks *stacks;
    struct early_stop *early_stops;
    struct affinity affinity;
    pid_t waiting_for_release; // stays stopped until the others are detached
    double start_time;
    bool reached_from, reached_until, gave_way;
};

static inline struct tally *tally_of(struct tracer *tracer)
{
    return catalog_counts_calls(tracer->catalog) ? &tracer->tally : NULL;
}
