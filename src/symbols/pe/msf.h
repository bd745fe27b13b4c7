// msf.h: the container of a PDB, which holds numbered streams in scattered blocks.
#pragma once

#include "base/bytes.h"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n"

struct msf {
    struct reader file;
    uint32_t block_size;
    uint8_t *directory;         // array
    struct msf_stream *streams; // array
    uint64_t bytes_left; // that may still be read: a damaged file could list one block forever
};

bool msf_open(struct reader file, struct msf *out);
void msf_cleanup(struct msf *msf);

// Up to `most` bytes of a stream, which last as long as the array `buffer` is left alone. A stream
// that is not there is empty; a damaged one has failed too.
struct reader msf_read(struct msf *msf, uint64_t stream, uint64_t most, uint8_t **buffer);
