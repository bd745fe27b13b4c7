#include "symbols/pe/msf.h"

#include "base/array.h"

enum {
    BLOCK_SIZE_AT = 32,
    DIRECTORY_SIZE_AT = 44,
    DIRECTORY_MAP_AT = 52,
    LEAST_BLOCK_SIZE = 512,
};

struct msf_stream {
    uint32_t size;
    struct reader blocks; // their numbers
};

static uint64_t block_list_bytes(const struct msf *msf, uint64_t size)
{
    return 4 * ((size + msf->block_size - 1) / msf->block_size);
}

static struct reader gather(struct msf *msf, struct reader blocks, uint64_t size, uint8_t **buffer)
{
    struct reader damaged = reader_over(NULL, 0);
    damaged.failed = true;
    arrfree(*buffer);
    if (size > msf->bytes_left)
        return damaged;
    msf->bytes_left -= size;
    arrsetcap(*buffer, size);
    while (arrlenu(*buffer) < size) {
        uint64_t offset = read_uint(&blocks, 4) * msf->block_size;
        struct reader block =
            part_of(msf->file, offset, MIN(size - arrlenu(*buffer), msf->block_size));
        if (blocks.failed || block.failed)
            return damaged;
        write_bytes(buffer, block.at, reader_left(&block));
    }
    return reader_over(*buffer, size);
}

bool msf_open(struct reader file, struct msf *out)
{
    *out = (struct msf){file, (uint32_t)uint_at(file, BLOCK_SIZE_AT, 4),
                        .bytes_left = 2 * reader_left(&file)};
    if (out->block_size < LEAST_BLOCK_SIZE)
        return false;
    uint64_t size = uint_at(file, DIRECTORY_SIZE_AT, 4);
    AUTO_ARRAY uint8_t *map = NULL;
    struct reader blocks =
        gather(out, part_from(file, DIRECTORY_MAP_AT), block_list_bytes(out, size), &map);
    struct reader directory = gather(out, blocks, size, &out->directory);

    struct reader sizes = read_part(&directory, 4 * read_uint(&directory, 4));
    while (reader_left(&sizes)) {
        uint32_t stream_size = (uint32_t)read_uint(&sizes, 4);
        if (stream_size == UINT32_MAX) // deleted
            stream_size = 0;
        arrput(out->streams, ((struct msf_stream){stream_size, directory}));
        read_bytes(&directory, block_list_bytes(out, stream_size));
    }
    return !directory.failed;
}

void msf_cleanup(struct msf *msf)
{
    arrfree(msf->directory);
    arrfree(msf->streams);
}

struct reader msf_read(struct msf *msf, uint64_t stream, uint64_t most, uint8_t **buffer)
{
    if (stream >= arrlenu(msf->streams))
        return reader_over(NULL, 0);
    return gather(msf, msf->streams[stream].blocks, MIN(msf->streams[stream].size, most), buffer);
}
