#include "export/spool.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"

enum {
    MOST_HELD = 1 << 20
};

struct spooled_part {
    uint64_t offset, size;
};

struct spooled_stream {
    struct spooled_part *parts; // array
    uint8_t *tail;              // array
};

static struct error *cannot_spool(void)
{
    return error_hint(error_errno("cannot use a temporary file in %s", path_temporary_folder()),
                      "set TMPDIR to a folder that you can write to, with room");
}

static struct error *spill(struct spool *spool)
{
    if (!spool->has_file)
        TRY(file_create_unnamed(path_temporary_folder(), &spool->fd));
    spool->has_file = true;
    EACH (stream, spool->streams) {
        struct spooled_part part = {spool->file_size, arrlenu(stream->tail)};
        if (!part.size)
            continue;
        if (!fd_write(spool->fd, stream->tail, part.size))
            return cannot_spool();
        arrput(stream->parts, part);
        arrfree(stream->tail);
        spool->file_size += part.size;
    }
    return NULL;
}

struct error *spool_add(struct spool *spool, uint32_t stream, const uint8_t *array)
{
    while (arrlenu(spool->streams) <= stream)
        arrput(spool->streams, (struct spooled_stream){0});
    write_bytes(&spool->streams[stream].tail, array, arrlenu(array));
    spool->held += arrlenu(array);
    if (spool->held < MOST_HELD)
        return NULL;
    spool->held = 0;
    return spill(spool);
}

size_t spool_part_count(const struct spool *spool, uint32_t stream)
{
    if (stream >= arrlenu(spool->streams))
        return 0;
    return arrlenu(spool->streams[stream].parts) + (spool->streams[stream].tail != NULL);
}

struct error *spool_read(const struct spool *spool, uint32_t stream, size_t part, uint8_t **out)
{
    const struct spooled_stream *held = &spool->streams[stream];
    ARRAY_CLEAR(*out);
    if (part == arrlenu(held->parts)) {
        write_bytes(out, held->tail, arrlenu(held->tail));
        return NULL;
    }
    struct spooled_part place = held->parts[part];
    ssize_t got = pread(spool->fd, arraddnptr(*out, place.size), place.size, (off_t)place.offset);
    return got == (ssize_t)place.size ? NULL : cannot_spool();
}

void spool_cleanup(struct spool *spool)
{
    EACH (stream, spool->streams) {
        arrfree(stream->parts);
        arrfree(stream->tail);
    }
    arrfree(spool->streams);
    if (spool->has_file)
        close(spool->fd);
}
