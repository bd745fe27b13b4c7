// gpu_metrics.h: what each event of a GPU frame cost, at every level of its tree.
#pragma once

#include "capture/gpu/gpu_frame.h"

#include <math.h>

struct gpu_time {
    uint32_t runs; // 0 if it was not measured
    uint64_t median_ns, min_ns, max_ns;
    double spread; // the interquartile range over the median; NAN for fewer than two runs
};

// Each count takes in the event itself and its descendants.
struct gpu_event_metrics {
    struct gpu_time duration, pipelined; // the frame's are the sums of its submits'
    bool has_children_ns;
    uint64_t children_ns; // the sum of its children's medians
    uint32_t draws, dispatches;
    uint32_t work; // leaves that are work for the GPU

    // A draw is taken to roll the context if state of a cause that gpu_cause_rolls() changed.
    uint32_t rolls;
    uint32_t changes[GPU_CAUSES]; // draws and dispatches before which state of that cause changed
    uint32_t set_again;           // keys that were set to the values that they had

    const char *note; // all of its own, on one line; or NULL
    double *values;   // for gpu_value()
};

// A counter, or a metric that is derived from those.
struct gpu_measure {
    const char *name, *unit;
    const char *meaning; // NULL for one of hardware
};

struct gpu_metrics {
    const struct gpu_frame *frame;
    struct gpu_event_metrics *events; // array, by id
    struct gpu_measure *measures;     // array: the statistics, the hardware's, then derived ones
    struct arena arena;
};

struct gpu_metrics gpu_metrics_of(const struct gpu_frame *frame);
void gpu_metrics_cleanup(struct gpu_metrics *metrics);

// Its duration, or for a parent that was not run in one piece, its children's.
static inline uint64_t gpu_best_ns(const struct gpu_event_metrics *own)
{
    return own->duration.runs ? own->duration.median_ns : own->children_ns;
}

// NAN if the event has none.
static inline double gpu_value(const struct gpu_metrics *metrics, uint32_t event, uint32_t measure)
{
    const double *values = metrics->events[event].values;
    return values && measure != GPU_NONE ? values[measure] : NAN;
}
uint32_t gpu_measure_named(const struct gpu_metrics *metrics, const char *name); // or GPU_NONE

// Buffers, resources and constants reach shaders through registers that are no part of a context.
static inline bool gpu_cause_rolls(enum gpu_cause cause)
{
    return cause > GPU_CAUSE_PIPELINE && cause <= GPU_CAUSE_TARGETS;
}
