// lines.h: text files, however they were saved.
//
// UTF-8 or UTF-16, with or without a byte order mark, with LF, CRLF or CR line ends: all read
// the same. Lines lose their outer blanks, and empty ones are left out.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct line {
    char *text;
    size_t number; // from 1
};

struct lines {
    struct line *items; // array; the texts point into `bytes`
    uint8_t *bytes;
};

// The file as NUL-terminated UTF-8, in a growable array. Binary data is an error.
MUST_USE struct error *text_file_read(const char *path, size_t most_bytes, uint8_t **out);

MUST_USE struct error *lines_read(const char *path, size_t most_bytes, struct lines *out);
void lines_cleanup(struct lines *lines);
