// The two files are joined end to end, and a new table of sections points into both. It is the
// debug file's, which still lists the sections that it has no bytes of.
#include "symbols/elf/unstrip.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"

enum {
    ALIGNMENT = 64
};

// Returns where the next part starts.
static uint64_t append_file(uint8_t **out, Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    write_bytes(out, bytes, size);
    while (arrlenu(*out) % ALIGNMENT)
        arrput(*out, 0);
    return arrlenu(*out);
}

struct error *elf_unstrip(const char *stripped, const char *debug, const char *output)
{
    CLEANUP(elf_file) struct elf_file code = {0}, names = {0};
    TRY(elf_file_open(stripped, &code));
    TRY(elf_file_open(debug, &names));

    AUTO_ARRAY uint8_t *out = NULL;
    uint64_t names_start = append_file(&out, code.elf);
    Elf64_Ehdr header = code.header;
    header.e_shoff = append_file(&out, names.elf);
    header.e_shnum = names.header.e_shnum;
    header.e_shstrndx = names.header.e_shstrndx;
    memcpy(out, &header, sizeof header);

    GElf_Shdr section, loaded;
    for (size_t i = 0; gelf_getshdr(elf_getscn(names.elf, i), &section); i++) {
        section.sh_offset += i ? names_start : 0;
        if ((section.sh_flags & SHF_ALLOC) &&
            elf_section_named(code.elf, elf_section_name(names.elf, &section), &loaded)) {
            section.sh_type = loaded.sh_type;
            section.sh_offset = loaded.sh_offset;
        }
        write_bytes(&out, &section, sizeof section);
    }
    return file_write(output, out, arrlenu(out));
}
