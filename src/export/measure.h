// measure.h: what a stack can weigh, for the formats that hold stacks with totals.
#pragma once

#include "analyze/playback.h"

struct export_job;
struct profile;

enum measure {
    MEASURE_CALLS, // of each pair, as a stack of two
    MEASURE_SAMPLES,
    MEASURE_CPU,
    // Of a path of zones or of memory zones, without the paths below it.
    MEASURE_COUNT,
    MEASURE_TIME,
    MEASURE_ALLOC_OBJECTS,
    MEASURE_ALLOC_SPACE,
    MEASURE_INUSE_OBJECTS,
    MEASURE_INUSE_SPACE,
    MEASURE_PEAK,
    MEASURES,
};

struct measure_words {
    const char *name, *unit; // as pprof has them
    const char *title;
};
extern const struct measure_words measure_words[MEASURES];

static inline bool measure_is_of_memory(enum measure measure)
{
    return measure >= MEASURE_ALLOC_OBJECTS;
}

// For those of zones and memory zones.
const struct name_tree *measure_tree(const struct playback *playback, enum measure measure);
uint64_t measure_node(const struct playback *playback, enum measure measure, uint32_t node);

struct weighed_stack {
    uint32_t *names; // array of indices into the job's, from the outermost on
    uint64_t weight;
};

// Set the first two, and zero the rest.
struct stack_walk {
    const struct export_job *job;
    enum measure measure;
    size_t next;
    struct weighed_stack stack;
};
// Steps to the next stack, or returns false. Paths of zones that weigh nothing are left out.
bool stack_walk_next(struct stack_walk *walk);
void stack_walk_cleanup(struct stack_walk *walk);

// Fills the array `names` with the functions of a sample's stack, from the outermost on.
void stack_of_frame(const struct profile *profile, uint32_t frame, uint32_t **names);
