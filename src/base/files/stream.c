#include "base/files/stream.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    BLOCK_SIZE = 64 * 1024
};

static size_t held(const struct stream_buffer *buffer)
{
    return buffer->end - buffer->at;
}

static void make_room(struct stream_buffer *buffer, size_t room)
{
    if (buffer->at > 0)
        memmove(buffer->bytes, buffer->bytes + buffer->at, held(buffer));
    buffer->end -= buffer->at;
    buffer->at = 0;
    if (buffer->end + room < buffer->capacity)
        return;
    buffer->capacity = MAX(buffer->end + room + 1, buffer->capacity + buffer->capacity / 2);
    buffer->bytes = must_realloc(buffer->bytes, buffer->capacity);
}

static bool is_past_limit(const struct stream *stream)
{
    return stream->most_bytes && stream->bytes_read > stream->most_bytes;
}

static void read_block(struct stream *stream, struct stream_buffer *buffer)
{
    make_room(buffer, BLOCK_SIZE);
    ssize_t size = fd_read(stream->fd, buffer->bytes + buffer->end, BLOCK_SIZE);
    stream->read_errno = size < 0 ? errno : 0;
    stream->bytes_read += (size_t)MAX(size, 0);
    stream->is_drained = size < BLOCK_SIZE || is_past_limit(stream);
    buffer->end += (size_t)MAX(size, 0);
}

// Half a character waits for the next block. An invalid one becomes a NUL, which no text has.
static void decode_block(struct stream *stream)
{
    struct stream_buffer *from = &stream->undecoded, *to = &stream->ready;
    size_t left = held(from), room = left / 2 * 3 + 1;
    make_room(to, room);
    char *in = (char *)from->bytes + from->at, *out = (char *)to->bytes + to->end;
    if (iconv(stream->decoder, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ) {
        *out++ = '\0';
        stream->is_drained = true;
    }
    from->at = from->end - left;
    to->end = (size_t)((uint8_t *)out - to->bytes);
}

struct error *stream_open(const char *path, struct stream *out)
{
    if (text_equal(path, "-"))
        out->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        TRY(file_open(path, &out->fd));
    out->path = path;
    out->is_open = true;
    return NULL;
}

struct error *stream_open_within(const char *path, size_t most_bytes, struct stream *out)
{
    TRY(stream_open(path, out));
    out->most_bytes = most_bytes;
    struct stat info;
    bool is_too_large = fstat(out->fd, &info) == 0 && (uint64_t)info.st_size > most_bytes;
    return is_too_large ? file_too_large(path, most_bytes) : NULL;
}

struct stream stream_of_bytes(const char *path, struct reader bytes)
{
    struct stream stream = {path};
    make_room(&stream.ready, reader_left(&bytes));
    stream.ready.end = reader_left(&bytes);
    if (stream.ready.end)
        memcpy(stream.ready.bytes, bytes.at, stream.ready.end);
    return stream;
}

void stream_cleanup(struct stream *stream)
{
    if (stream->is_open)
        close(stream->fd);
    if (stream->decoder)
        iconv_close(stream->decoder);
    free(stream->ready.bytes);
    free(stream->undecoded.bytes);
    *stream = (struct stream){0};
}

struct reader stream_peek(struct stream *stream, size_t size)
{
    struct stream_buffer *ready = &stream->ready;
    while (held(ready) < size && stream->is_open && !stream->is_drained) {
        read_block(stream, stream->decoder ? &stream->undecoded : ready);
        if (stream->decoder)
            decode_block(stream);
    }
    return reader_over(ready->bytes ? ready->bytes + ready->at : NULL, MIN(size, held(ready)));
}

struct reader stream_take(struct stream *stream, size_t size)
{
    struct reader bytes = stream_peek(stream, size);
    stream->ready.at += reader_left(&bytes);
    return bytes;
}

bool stream_is_file(const struct stream *stream)
{
    return !text_equal(stream->path, "-") && path_is_file(stream->path);
}

bool stream_seek(struct stream *stream, uint64_t offset)
{
    if (!stream->is_open || offset > INT64_MAX || lseek(stream->fd, (off_t)offset, SEEK_SET) < 0)
        return false;
    stream->ready.at = stream->ready.end = 0;
    stream->is_drained = false;
    return true;
}

void stream_decode_text(struct stream *stream)
{
    uint64_t mark = stream->decoder ? 0 : uint_at(stream_peek(stream, 2), 0, 2);
    if (mark != 0xfeff && mark != 0xfffe)
        return;
    stream->decoder = iconv_open("UTF-8", "UTF-16");
    stream->undecoded = stream->ready;
    stream->ready = (struct stream_buffer){0};
    decode_block(stream);
}

struct error *stream_fault(const struct stream *stream)
{
    if (is_past_limit(stream))
        return file_too_large(stream->path, stream->most_bytes);
    errno = stream->read_errno;
    return errno ? error_errno("cannot read %s", stream->path) : NULL;
}
