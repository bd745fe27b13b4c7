#include "capture/naming/code_crc.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#include <zlib.h>

#define CRC_PREFIX "crc:"

// As crc_of_code() in the recorder.
static bool has_crc(const struct elf_file *file, uLong wanted)
{
    uLong crc = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !(segment.p_flags & PF_R))
            continue;
        uint64_t skipped = segment.p_offset ? 0 : file->header.e_ehsize;
        uint64_t size = segment.p_filesz - skipped;
        const uint8_t *code = elf_file_bytes(file, segment.p_vaddr + skipped, size);
        if (code)
            crc = crc32_z(crc, code, size);
    }
    return crc == wanted;
}

static void consider(struct profile_module *module, const char *path)
{
    const char *crc = text_after(module->id.text, CRC_PREFIX);
    CLEANUP(elf_file) struct elf_file file = {0};
    if (crc && succeeded(elf_file_open(path, &file)) && has_crc(&file, strtoul(crc, NULL, 16)))
        module->id = elf_file_build_id(&file);
}

static void consider_visited(const char *path, const struct stat *info, void *module)
{
    (void)info;
    consider(module, path);
}

static void consider_namesake_in(struct profile_module *module, char *const *folders)
{
    EACH (folder, folders) {
        AUTO_FREE char *path = path_join(*folder, path_name(module->path));
        consider(module, path);
    }
}

void code_crc_identify(struct profile_module *module, char *const *binaries,
                       const struct symbol_search *symbols)
{
    consider(module, module->path);
    EACH (binary, binaries)
        consider(module, *binary);
    consider_namesake_in(module, symbols->capture_folders);
    consider_namesake_in(module, symbols->paths);
    EACH (place, symbols->paths) {
        if (!path_is_folder(*place))
            consider(module, *place);
        else if (text_starts_with(module->id.text, CRC_PREFIX))
            folder_walk(*place, consider_visited, module);
    }
}
