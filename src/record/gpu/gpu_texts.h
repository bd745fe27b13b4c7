// gpu_texts.h: what other programs make of a shader. It is kept in the capture, so that whoever
// opens that needs none of them.
#pragma once

#include "capture/gpu/gpu_frame.h"

// Appends a chunk to a container for each of those that is installed, and can read the shader.
void gpu_texts_write(uint8_t **file, const struct gpu_frame *frame, uint32_t shader);
// Says how to get those that are not installed.
void gpu_texts_say_missing(void);
