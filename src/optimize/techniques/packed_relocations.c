// The loader reads 24 bytes for each pointer in a position-independent module's data. Packed, most
// take one bit.
#include "optimize/techniques/offer.h"
#include "symbols/elf/relocations.h"

enum {
    LEAST_BYTES_SAVED = 128 * 1024
};

static bool may_pay(const struct offer_subject *subject)
{
    return subject->linker != &linker_gold &&
           packable_relocation_bytes(subject->file) >= LEAST_BYTES_SAVED;
}

static bool has_taken(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_section_named(file->elf, ".relr.dyn", &header) != NULL;
}

const struct offer offer_packed_relocations = {
    .key = "packed-relocations",
    .name = "packed relocations",
    .price = "it then starts only with glibc 2.36 or musl 1.2.4, or later ones",
    .arguments = (const char *[]){"-z", "pack-relative-relocs", NULL},
    .may_pay = may_pay,
    .has_taken = has_taken,
};
