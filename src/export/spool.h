// spool.h: streams of bytes that are written in any order, and read back one at a time.
//
// What passes a megabyte or so in all goes to a file with no name, under $TMPDIR.
#pragma once

#include "base/error.h"

#include <stdint.h>

// A zeroed struct is empty.
struct spool {
    struct spooled_stream *streams; // array
    size_t held;                    // bytes in memory
    int fd;
    bool has_file;
    uint64_t file_size;
};

// Streams are numbered from 0.
MUST_USE struct error *spool_add(struct spool *spool, uint32_t stream, const uint8_t *array);
// A stream comes back in parts, which hold whole arrays as they were added.
size_t spool_part_count(const struct spool *spool, uint32_t stream);
MUST_USE struct error *spool_read(const struct spool *spool, uint32_t stream, size_t part,
                                  uint8_t **out);
void spool_cleanup(struct spool *spool);
