// gpu_state.h: the whole state at a draw or a dispatch, from the changes that a frame holds.
#pragma once

#include "capture/gpu/gpu_frame.h"

// Since the previous event of the same kind.
enum gpu_status {
    GPU_STATUS_KEPT,
    GPU_STATUS_CHANGED, // or new
    GPU_STATUS_REMOVED,
    GPU_STATUS_SET_AGAIN,
};
extern const char *const gpu_status_names[]; // "kept", "changed", "removed", "set again"

// The frame owns the strings.
struct gpu_setting {
    const char *key;
    const char *value;    // NULL if it was removed
    const char *previous; // only if it was changed or removed, and not if it is new
    enum gpu_cause cause;
    enum gpu_status status;
};

// An array, by cause and then by first appearance. It is empty for other kinds of event.
struct gpu_setting *gpu_state_at(const struct gpu_frame *frame, uint32_t event);

// For going through a whole frame. A zeroed struct is the state before the first event of a kind.
struct gpu_state {
    struct gpu_setting *settings; // array
    struct name_map *index;
};
// Applies an event's changes. Returns an array of the settings that those touched.
struct gpu_setting *gpu_state_advance(struct gpu_state *state, const struct gpu_event *event);
void gpu_state_cleanup(struct gpu_state *state);
