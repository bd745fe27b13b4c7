#include "chunks.h"

#include "base/array.h"
#include "capture/container.h"

#include <string.h>
#include <zlib.h>

#define MARK "\n@@@"

enum {
    RAW = 'r',
    PACKED = 'z',
    LIVE = 'l',
    ZEROS_KEPT = 256, // of the padding of a live chunk
};

static bool take_apart(struct chunk *chunk, void *out)
{
    uint8_t letter = chunk->is_live ? LIVE : reader_left(&chunk->packed) ? PACKED : RAW;
    if (!chunk_unpack(chunk, SIZE_MAX))
        return false;
    size_t size = reader_left(&chunk->payload), used = size;
    while (chunk->is_live && used && !chunk->payload.at[used - 1])
        used--;
    write_bytes(out, MARK, strlen(MARK));
    write_uint(out, letter, 1);
    write_uint(out, chunk->type, 4);
    write_bytes(out, chunk->payload.at, MIN(size, used + ZEROS_KEPT));
    return true;
}

void chunks_take_apart(struct reader capture, uint8_t **out)
{
    CLEANUP(stream) struct stream stream = stream_of_bytes("seed", capture);
    CLEANUP(error) struct error *flaw = NULL;
    error_free(container_read(&stream, take_apart, out, &flaw));
}

static void add_stored(uint8_t **out, uint32_t type, const uint8_t *payload, bool is_live)
{
    size_t start = arrlenu(*out), size = arrlenu(payload);
    write_uint(out, type, 4);
    write_uint(out, is_live ? 2 : 0, 4);
    write_uint(out, size, 4);
    write_uint(out, size, 4);
    uLong crc = crc32_z(0, *out + start, arrlenu(*out) - start);
    write_uint(out, is_live || !size ? crc : crc32_z(crc, payload, size), 4);
    write_bytes(out, payload, size);
}

void chunks_put_together(struct reader chunks, uint8_t **out)
{
    container_begin(out);
    while (read_bytes(&chunks, strlen(MARK))) {
        uint64_t letter = read_uint(&chunks, 1);
        uint32_t type = (uint32_t)read_uint(&chunks, 4);
        if (chunks.failed)
            return;
        const uint8_t *end = memmem(chunks.at, reader_left(&chunks), MARK, strlen(MARK));
        size_t size = (size_t)((end ?: chunks.end) - chunks.at);
        AUTO_ARRAY uint8_t *payload = NULL;
        write_bytes(&payload, read_bytes(&chunks, size), size);
        bool has_head = type == CHUNK_EVENTS && size > sizeof(struct block_header);
        if (letter == PACKED)
            container_add_with_head(out, type, payload, has_head ? sizeof(struct block_header) : 0);
        else
            add_stored(out, type, payload, letter == LIVE);
    }
}
