// gpu_match.h: which events of two GPU frames are the same one?
//
// Two are if their parents are, and they have the same kind and name, and as many siblings with
// those before them. So an event that comes or goes disturbs only its later namesakes.
#pragma once

#include "capture/gpu/gpu_frame.h"

// Both are arrays by id, of the other frame's ids or GPU_NONE.
struct gpu_match {
    uint32_t *in_baseline, *in_frame;
};
struct gpu_match gpu_match_of(const struct gpu_frame *frame, const struct gpu_frame *baseline);
void gpu_match_cleanup(struct gpu_match *match);

// The names from below the frame down to the event, joined by "/". The caller frees it.
char *gpu_event_path(const struct gpu_frame *frame, uint32_t event);
