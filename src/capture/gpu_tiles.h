// gpu_tiles.h: the part of reading a GPU frame that is about its surfaces and their pictures.
#pragma once

#include "capture/gpu_frame.h"

// A malformed chunk leaves the reader failed, or gives false.
void gpu_read_surface(struct gpu_frame *frame, struct reader *in);
void gpu_read_picture(struct gpu_frame *frame, struct reader *in);
bool gpu_read_tiles(struct gpu_frame *frame, const struct chunk *chunk, bool is_in_file);

void gpu_picture_cleanup(struct gpu_picture *picture);
