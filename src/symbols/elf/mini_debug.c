#include "symbols/elf/mini_debug.h"

#include "base/array.h"

#include <lzma.h>

enum {
    BLOCK_BYTES = 1 << 16,
    MOST_BYTES = 1 << 29,
};

static bool unpack(const Elf_Data *packed, uint8_t **out)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_BYTES, 0);
    while (status == LZMA_OK && stream.total_out < MOST_BYTES) {
        arrsetlen(*out, stream.total_out + BLOCK_BYTES);
        stream.next_out = *out + stream.total_out;
        stream.avail_out = BLOCK_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    arrsetlen(*out, stream.total_out);
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct mini_debug mini_debug_of(const struct elf_file *file)
{
    struct mini_debug mini = {0};
    GElf_Shdr header;
    Elf_Data *packed = elf_rawdata(elf_section_named(file->elf, ".gnu_debugdata", &header), NULL);
    if (packed && packed->d_buf && unpack(packed, &mini.bytes))
        mini.elf = elf_memory((char *)mini.bytes, arrlenu(mini.bytes));
    return mini;
}

void mini_debug_cleanup(struct mini_debug *mini)
{
    elf_end(TAKE(mini->elf));
    arrfree(mini->bytes);
}
