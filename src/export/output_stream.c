#include "export/output_stream.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/signals.h"

#include <signal.h>

enum {
    DRAIN_SIZE = 256 * 1024
};

struct error *output_stream_open(const char *path, struct output_stream *out)
{
    signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    if (!path)
        return NULL;
    if (path_is_file(path) || !path_exists(path)) // a pipe leaves nothing behind, and may block
        signals_catch_interrupts();
    return atomic_file_begin(path, &out->atomic_file);
}

void output_stream_fail(struct output_stream *stream, struct error *err)
{
    if (stream->error)
        error_free(err);
    else
        stream->error = err;
}

bool output_stream_has_failed(struct output_stream *stream)
{
    output_stream_fail(stream, signals_check());
    return stream->error;
}

static void flush(struct output_stream *stream)
{
    if (!output_stream_has_failed(stream))
        stream->error =
            atomic_file_write(&stream->atomic_file, stream->bytes, arrlenu(stream->bytes));
    ARRAY_CLEAR(stream->bytes);
}

void output_stream_drain(struct output_stream *stream)
{
    if (arrlen(stream->bytes) >= DRAIN_SIZE)
        flush(stream);
}

struct error *output_stream_commit(struct output_stream *stream)
{
    flush(stream);
    return stream->error ? TAKE(stream->error) : atomic_file_commit(&stream->atomic_file);
}

void output_stream_cleanup(struct output_stream *stream)
{
    arrfree(stream->bytes);
    atomic_file_cleanup(&stream->atomic_file);
    error_free(stream->error);
}
