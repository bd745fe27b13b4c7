// BOLT splits each function into the blocks that ran and those that did not, and orders them.
#include "link/techniques/technique.h"

static struct forecast forecast(const struct technique_subject *subject)
{
    (void)subject;
    return (struct forecast){"it needs llvm-bolt, from the package bolt-19"};
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    GElf_Shdr header;
    return elf_section_named(file->elf, ".note.bolt_info", &header);
}

const struct technique technique_blocks = {
    .name = "blocks",
    .summary = "splits functions and orders their blocks, through llvm-bolt",
    .forecast = forecast,
    .needs_order = true,
    .price = "every link is followed by a run of llvm-bolt, which the build then needs",
    .suffix = ORDER_FILE_STEM ".fdata",
    .needs_launcher = true,
    .has_taken = has_taken,
};
