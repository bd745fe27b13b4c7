// analysis.h: takes one batch of the chosen frame apart, and submits it.
//
// Only one thread may call these at a time.
#pragma once

#include "analyze/batch.h"
#include "protocol.h"

struct analysis_job {
    const struct submit_call *call;
    uint32_t index;
    const VkCommandBuffer *buffers; // array
    struct queue *queue;
    const char *const *labels; // array: those that are open, the queue's own first
    const struct gpu_control *control;
};

// Whatever can or cannot be analysed, the batch has its effect just once. Returns what the
// program's call is to.
VkResult analyze_batch(const struct analysis_job *job);

// Sends the results of the batches that could not be waited for, as far as they have run.
// Returns whether none is left. Those of `dying`, which may be NULL, are waited for.
bool analyses_collect(const struct device *dying);
bool analyses_are_pending(void);

void send_frame_event(const char *name);
void send_activity(enum gpu_activity activity, uint32_t thread, const char *what, uint64_t start_ns,
                   uint64_t end_ns, uint32_t first_event, uint32_t event_count);
void analyses_forget(void); // after the frame
