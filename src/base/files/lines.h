// lines.h: text files, however they were saved.
//
// UTF-8 with or without a byte order mark, or UTF-16 with one; LF, CRLF or CR line ends: all
// read the same. Lines lose their outer blanks, and empty ones are left out.
#pragma once

#include "base/files/stream.h"
#include "base/memory.h"

enum {
    LINE_MOST_BYTES = 64 << 20,
    MOST_LINES_HELD = 1 << 23, // by lines_read()
};

struct line {
    char *text;
    size_t number;      // from 1
    bool is_unfinished; // the file ends with no line end, so it may have been cut here
    bool is_tabbed;     // it started with a tab
    uint32_t indent;    // how many blanks it lost in front
};

// Reads a line at a time. Set `stream` and zero the rest.
struct line_cursor {
    struct stream *stream;
    struct line line; // its text may be written to, and lasts until the next one
    enum {
        LINES_FINE,
        LINES_NOT_TEXT,
        LINES_TOO_LONG,
    } state;
};

bool line_next(struct line_cursor *cursor);
// An error if the lines ended before the file did.
MUST_USE struct error *line_cursor_fault(const struct line_cursor *cursor);

// A whole file.
struct lines {
    struct line *items; // array
    struct arena texts;
};

MUST_USE struct error *lines_read(const char *path, size_t most_bytes, struct lines *out);
void lines_add(struct lines *lines, struct line line); // copies its text
void lines_cleanup(struct lines *lines);

// The file as NUL-terminated UTF-8, in a growable array. Binary data is an error.
MUST_USE struct error *text_file_read(const char *path, size_t most_bytes, uint8_t **out);
