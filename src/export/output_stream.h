// output_stream.h: an export on its way to a file, a little at a time.
//
// Writers append to `bytes` and call output_stream_drain() now and then. The first failure is kept
// and what follows it is dropped, so they need not check.
#pragma once

#include "base/files/file.h"

// A zeroed struct leads to standard output.
struct output_stream {
    uint8_t *bytes; // array
    struct atomic_file atomic_file;
    struct error *error;
};

// From here on Ctrl-C is an error too, so that a partial file is removed. `path` may be NULL.
MUST_USE struct error *output_stream_open(const char *path, struct output_stream *out);
void output_stream_drain(struct output_stream *stream); // if enough has gathered
// Takes `err`, which may be NULL.
void output_stream_fail(struct output_stream *stream, struct error *err);
bool output_stream_has_failed(struct output_stream *stream);
MUST_USE struct error *output_stream_commit(struct output_stream *stream);
void output_stream_cleanup(struct output_stream *stream);
