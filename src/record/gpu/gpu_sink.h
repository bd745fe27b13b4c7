// gpu_sink.h: turns what the layer sends into a capture, a chunk at a time.
//
// The capture takes its place as soon as the frame is whole, as the program may never end. Zones
// are added when it has.
#pragma once

#include "capture/profile.h"

// Set the first two, `saved_fd` to -1, and zero the rest.
struct gpu_sink {
    const char *output;
    struct profile *profile; // has the mode and command, and gets the frame, without its tiles
    int saved_fd;

    struct gpu_message message;
    uint8_t *payload; // array
    size_t received;  // of those two
    bool is_garbled;  // so the rest is dropped

    struct atomic_file atomic_file;
    uint64_t size;       // without the END chunk
    struct error *error; // the first in writing; what follows it is dropped
};
void gpu_sink_cleanup(struct gpu_sink *sink);

// Takes what a socket has, until the deadline. False at its end.
bool gpu_sink_drain(struct gpu_sink *sink, int socket, double deadline);
// In place of a layer that has sent all, and could not say so.
void gpu_sink_end_frame(struct gpu_sink *sink);
// An array of whole chunks.
void gpu_sink_write(struct gpu_sink *sink, const uint8_t *chunks);

MUST_USE struct error *gpu_sink_save(struct gpu_sink *sink);
// Call it after that, when the profile has its timeline.
MUST_USE struct error *gpu_sink_finish(struct gpu_sink *sink);
