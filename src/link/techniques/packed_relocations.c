// The loader reads 24 bytes for each pointer in a position-independent module's data. Packed, most
// take one bit.
#include "base/text.h"
#include "link/techniques/technique.h"
#include "symbols/elf/relocations.h"

static struct forecast forecast(const struct technique_subject *subject)
{
    uint64_t bytes = packable_relocation_bytes(subject->file);
    return (struct forecast){bytes ? NULL : "there are no relocations left to pack", bytes};
}

static const char *obstacle(const struct technique_link *link)
{
    return link->linker == &linker_gold ? "gold cannot pack relocations" : NULL;
}

static bool is_recent_glibc(const char *version)
{
    return text_starts_with(version, "GLIBC_2.") && strverscmp(version, "GLIBC_2.36") >= 0;
}

static bool is_glibc(const char *version)
{
    return text_starts_with(version, "GLIBC_2.");
}

static bool is_mark_of_packing(const char *version)
{
    return text_equal(version, "GLIBC_ABI_DT_RELR");
}

// Of any library.
static bool needs_version(const struct elf_file *file, bool (*is_wanted)(const char *version))
{
    GElf_Shdr header;
    Elf_Data *needs = elf_getdata(elf_section_typed(file->elf, SHT_GNU_verneed, &header), NULL);
    GElf_Verneed library = {.vn_next = 1};
    for (size_t at = 0; library.vn_next && gelf_getverneed(needs, (int)at, &library);
         at += library.vn_next) {
        GElf_Vernaux version = {.vna_next = 1};
        for (size_t next = at + library.vn_aux;
             version.vna_next && gelf_getvernaux(needs, (int)next, &version);
             next += version.vna_next)
            if (!(version.vna_flags & VER_FLG_WEAK) &&
                is_wanted(elf_strptr(file->elf, header.sh_link, version.vna_name) ?: ""))
                return true;
    }
    return false;
}

// A static program relocates itself.
static bool is_paid(const struct elf_file *file)
{
    GElf_Phdr loader;
    return needs_version(file, is_recent_glibc) ||
           (elf_file_is_program(file) && !elf_file_segment(file, PT_INTERP, 0, &loader));
}

// glibc refuses a module that has them without its mark, as older versions of mold link it.
static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    GElf_Shdr header;
    if (!elf_section_named(file->elf, ".relr.dyn", &header))
        return !packable_relocation_bytes(file);
    return needs_version(file, is_mark_of_packing) || !needs_version(file, is_glibc);
}

const struct technique technique_packed_relocations = {
    .name = "packed-relocations",
    .summary = "packs the relocations that the loader reads",
    .forecast = forecast,
    .obstacle = obstacle,
    .price = "it then starts only with glibc 2.36 or musl 1.2.4, or later ones",
    .is_paid = is_paid,
    .options = (const char *[]){"-z", "pack-relative-relocs", NULL},
    .driver_flag = "-Wl,-z,pack-relative-relocs",
    .has_taken = has_taken,
};
