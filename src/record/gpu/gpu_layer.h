// gpu_layer.h: gets huddle's Vulkan layer into a program, and is the tool's end of what they share.
#pragma once

#include "base/error.h"
#include "gpu-layer/protocol.h"

struct gpu_layer {
    char *folder;
    struct gpu_control *control; // mapped
    int control_fd, listener, manifest_watch;
};
#define GPU_LAYER_CLOSED ((struct gpu_layer){NULL, NULL, -1, -1, -1})

// `request` has the tool's part of the control file. It adds to the program's environment, an
// array.
MUST_USE struct error *gpu_layer_open(const struct gpu_control *request, char ***environment,
                                      struct gpu_layer *out);
void gpu_layer_cleanup(struct gpu_layer *layer);

// The socket of the process whose frame has come, or -1. It does not wait, nor does the socket.
int gpu_layer_accept(struct gpu_layer *layer);
// Whether some process has it loaded now.
bool gpu_layer_is_in_use(const struct gpu_layer *layer);
// Whether Vulkan's loader has looked at it. One that finds no driver gives up before it loads any.
bool gpu_layer_was_noticed(const struct gpu_layer *layer);
