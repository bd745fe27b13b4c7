// gpu.h: what the routes of GPU frames share. web/gpu/gpu_frame.js and gpu_backend.js describe
// answers.
#pragma once

#include "view/viewer.h"

enum gpu_side {
    GPU_SIDE_SHOWN,
    GPU_SIDE_BASELINE,
    GPU_SIDES,
};

const struct gpu_frame *gpu_frame_on(const struct viewer *viewer, uint64_t side); // or NULL

// Arrays of titles and texts. What the capture lacks is a text that says how to get it.
json_t *gpu_shader_listings(const struct gpu_shader *shader);
json_t *gpu_pipeline_listings(const struct gpu_pipeline *pipeline);
