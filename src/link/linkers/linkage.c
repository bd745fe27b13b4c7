#include "link/linkers/linkage.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/elf/pointers.h"
#include "symbols/load.h"

#include <string.h>

static char **imports_of(Elf *elf)
{
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(elf_section_typed(elf, SHT_DYNSYM, &header), NULL);
    char **imports = NULL;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_WEAK)
            arrput(imports, must_strdup(name));
    }
    return imports;
}

// A slot holds its address itself, unless a relocation fills it in.
static uint64_t address_in(const struct elf_file *file, const struct pointer *pointers,
                           uint64_t slot)
{
    size_t at = pointers_from(pointers, slot);
    if (at < arrlenu(pointers) && pointers[at].at == slot)
        return pointers[at].to;
    uint64_t address = 0;
    const uint8_t *bytes = elf_file_bytes(file, slot, sizeof address);
    if (bytes)
        memcpy(&address, bytes, sizeof address);
    return address;
}

// Static functions share names, and a stripped module has none, so the size is part of each.
static char **constructors_of(const struct elf_file *file, const struct binary *binary)
{
    GElf_Shdr array;
    if (gelf_getclass(file->elf) != ELFCLASS64 ||
        !elf_section_typed(file->elf, SHT_INIT_ARRAY, &array))
        return NULL;
    AUTO_ARRAY struct pointer *pointers = pointers_in(file);
    char **constructors = NULL;
    for (uint64_t offset = 0; offset < array.sh_size; offset += sizeof(uint64_t)) {
        const struct function *function =
            binary_function_at(binary, address_in(file, pointers, array.sh_addr + offset));
        function = function ?: &(struct function){0};
        if (!function_is_startup_glue(function))
            arrput(constructors,
                   text_format("%s %ju", function->name_count ? function->names[0] : "",
                               (uintmax_t)function->size));
    }
    return constructors;
}

struct linkage linkage_of(const char *module)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    CLEANUP(binary) struct binary *binary = NULL;
    if (!succeeded(elf_file_open(module, &file)) || !succeeded(binary_load(module, NULL, &binary)))
        return (struct linkage){0};
    return (struct linkage){imports_of(file.elf), constructors_of(&file, binary)};
}

void linkage_cleanup(struct linkage *linkage)
{
    strings_cleanup(&linkage->imports);
    strings_cleanup(&linkage->constructors);
}

char *linkage_change(const struct linkage *before, const struct linkage *after)
{
    AUTO_MAP struct name_map *imports = NULL;
    EACH (name, after->imports)
        name_map_add(&imports, *name);
    EACH (name, before->imports)
        if (name_map_add(&imports, *name))
            return text_format("no longer take %s from a shared library", *name);

    bool is_same = arrlen(before->constructors) == arrlen(after->constructors);
    for (size_t i = 0; is_same && i < arrlenu(before->constructors); i++)
        is_same = text_equal(before->constructors[i], after->constructors[i]);
    return is_same ? NULL : must_strdup("change which constructors run, or their order");
}
