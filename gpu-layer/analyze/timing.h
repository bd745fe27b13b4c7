// timing.h: how long each event takes.
#pragma once

#include "analyze/playback.h"

// Timestamps around events, two for each. The pool is NULL if the queue has no clock.
struct stopwatch {
    VkQueryPool pool;
    uint32_t count;
};
struct stopwatch stopwatch_make(struct replay_context *replay, uint32_t count);
void stopwatch_reset(const struct stopwatch *watch, const struct playback *playback);
// With the GPU idle on both sides. `slot` is twice the event's index, plus 1 at its end.
void stopwatch_mark(const struct stopwatch *watch, const struct playback *playback, uint32_t slot);
// False if the driver has no result.
bool stopwatch_read(const struct stopwatch *watch, const struct replay_context *replay,
                    uint32_t from, uint32_t to, uint64_t *ns);

// Runs the command list many times, with `restore` after each, and sends the times.
void timing_measure(struct replay_context *replay, struct command_list *list,
                    VkCommandBuffer restore, uint32_t repeats);
