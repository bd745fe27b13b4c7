#include "base/files/lines.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char utf8_mark[] = "\xef\xbb\xbf";

// Files that are joined end to end have byte order marks inside.
static void trim(char *start, char *end, struct line *line)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    start += text_starts_with(start, utf8_mark) ? strlen(utf8_mark) : 0;
    line->is_tabbed = *start == '\t';
    line->indent = (uint32_t)strspn(start, " \t\v\f");
    line->text = start + line->indent;
}

// Has the stream hold the next line and its end, which may be two bytes. Returns its length.
static size_t hold_line(struct stream *stream)
{
    struct stream_buffer *ready = &stream->ready;
    for (size_t length = 0;;) {
        struct reader wanted = stream_peek(stream, length + 2);
        if (!reader_left(&wanted))
            return 0;
        ready->bytes[ready->end] = '\0';
        const char *start = (char *)ready->bytes + ready->at;
        bool is_last = reader_left(&wanted) < length + 2;
        length += strcspn(start + length, "\r\n");
        if (is_last || length + 2 <= ready->end - ready->at || length > LINE_MOST_BYTES)
            return length;
    }
}

bool line_next(struct line_cursor *cursor)
{
    if (!cursor->line.number)
        stream_decode_text(cursor->stream);
    while (cursor->state == LINES_FINE) {
        size_t length = hold_line(cursor->stream);
        struct stream_buffer *ready = &cursor->stream->ready;
        if (ready->at == ready->end)
            return false;
        char *start = (char *)ready->bytes + ready->at, *end = start + length;
        bool is_unfinished = ready->at + length == ready->end;
        cursor->line.number++;
        if (length > LINE_MOST_BYTES || (!*end && !is_unfinished)) {
            cursor->state = length > LINE_MOST_BYTES ? LINES_TOO_LONG : LINES_NOT_TEXT;
            break;
        }
        ready->at += length + !is_unfinished + (end[0] == '\r' && end[1] == '\n');
        cursor->line.is_unfinished = is_unfinished;
        trim(start, end, &cursor->line);
        if (*cursor->line.text)
            return true;
    }
    return false;
}

static struct error *not_text(const char *path)
{
    return error_hint(error_new("%s is not a text file", path),
                      "check that this is the file you meant");
}

struct error *line_cursor_fault(const struct line_cursor *cursor)
{
    const char *path = cursor->stream->path;
    TRY(stream_fault(cursor->stream));
    if (cursor->state == LINES_TOO_LONG)
        return error_hint(error_new("line %zu of %s is longer than the limit of %d MiB",
                                    cursor->line.number, path, LINE_MOST_BYTES >> 20),
                          "check that this is the file you meant");
    return cursor->state == LINES_NOT_TEXT ? not_text(path) : NULL;
}

struct error *lines_read(const char *path, size_t most_bytes, struct lines *out)
{
    CLEANUP(stream) struct stream stream = {0};
    TRY(stream_open_within(path, most_bytes, &stream));
    struct line_cursor cursor = {&stream};
    while (line_next(&cursor)) {
        if (arrlen(out->items) == MOST_LINES_HELD)
            return error_hint(error_new("%s has more than the limit of %s lines", path,
                                        text_count(MOST_LINES_HELD).text),
                              "check that this is the file you meant");
        lines_add(out, cursor.line);
    }
    return line_cursor_fault(&cursor);
}

void lines_add(struct lines *lines, struct line line)
{
    line.text = arena_strdup(&lines->texts, line.text);
    arrput(lines->items, line);
}

void lines_cleanup(struct lines *lines)
{
    arrfree(lines->items);
    arena_cleanup(&lines->texts);
}

struct error *text_file_read(const char *path, size_t most_bytes, uint8_t **out)
{
    CLEANUP(stream) struct stream stream = {0};
    TRY(stream_open_within(path, most_bytes, &stream));
    stream_decode_text(&stream);
    struct reader text = stream_take(&stream, SIZE_MAX);
    TRY(stream_fault(&stream));
    size_t size = reader_left(&text);
    if (memchr(text.at, '\0', size))
        return not_text(path);
    write_bytes(out, text.at, size);
    arrput(*out, '\0');
    arrsetlen(*out, size);
    if (text_starts_with((char *)*out, utf8_mark))
        memset(*out, ' ', strlen(utf8_mark));
    return NULL;
}
