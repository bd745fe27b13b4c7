// gpu.h: records one frame of a Vulkan program through huddle's layer, and any zones beside it.
#pragma once

#include "record/zones/zones.h"

struct gpu_plan {
    struct zones_plan zones;    // with the output
    struct gpu_control request; // the tool's part
    bool stops;                 // the program, once the frame is saved
    void (*on_saved)(const struct gpu_plan *plan, const struct gpu_frame *frame);
};

struct gpu_result {
    int status; // the program's, as from waitpid
    bool is_saved;

    // These explain a frame that is not.
    struct gpu_control seen;
    bool loader_ran;
    bool is_garbled;
};

// The profile has its mode and command. Unless a frame comes, nothing is written.
MUST_USE struct error *record_gpu(const struct gpu_plan *plan, char *const *argv,
                                  struct profile *profile, struct gpu_result *out);
