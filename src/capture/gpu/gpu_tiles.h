// gpu_tiles.h: reads the surfaces of a GPU frame, and loads the tiles of their pictures.
#pragma once

#include "capture/gpu/gpu_frame.h"

// A malformed chunk leaves the reader failed, or gives false.
void gpu_read_surface(struct gpu_frame *frame, struct reader *in);
void gpu_read_picture(struct gpu_frame *frame, struct reader *in);
bool gpu_read_tiles(struct gpu_frame *frame, const struct chunk *chunk, bool is_in_file);

// A zeroed struct is ready. Each thread needs its own.
struct gpu_tile_loader {
    struct stream stream;
    struct chunk chunk;
};
// The tiles of one of a picture's chunks. They last until the next call.
MUST_USE struct error *gpu_tiles_load(struct gpu_tile_loader *loader, const struct gpu_frame *frame,
                                      const struct gpu_picture *picture, size_t chunk,
                                      const uint8_t **tiles);
void gpu_tile_loader_cleanup(struct gpu_tile_loader *loader);
