#include "symbols/elf/relocations.h"

#include "base/array.h"
#include "base/bytes.h"

enum {
    SECTION_TYPE_RELR = 19, // SHT_RELR, which older headers lack
    WORD = 8,
};

// Steps to the next loaded section of a type, and gives its contents.
static bool next_table(const struct elf_file *file, uint32_t type, Elf_Scn **section,
                       struct reader *table)
{
    while (file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
           (*section = elf_nextscn(file->elf, *section))) {
        GElf_Shdr header;
        if (!gelf_getshdr(*section, &header) || header.sh_type != type ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        const uint8_t *bytes = elf_file_bytes(file, header.sh_addr, header.sh_size);
        if (bytes) {
            *table = reader_over(bytes, header.sh_size);
            return true;
        }
    }
    return false;
}

// An even entry is an address, and an odd one is a bitmap of the 63 words that follow.
static void add_packed(struct reader *table, uint64_t **out)
{
    for (uint64_t next = 0; reader_left(table) >= WORD;) {
        uint64_t entry = read_uint(table, WORD);
        if (entry % 2 == 0) {
            arrput(*out, entry);
            next = entry + WORD;
            continue;
        }
        for (int bit = 1; bit < 64; bit++, next += WORD)
            if (entry >> bit & 1)
                arrput(*out, next);
    }
}

uint64_t *relocated_addresses(const struct elf_file *file)
{
    uint64_t *addresses = NULL;
    struct reader table;
    for (Elf_Scn *section = NULL; next_table(file, SHT_RELA, &section, &table);)
        for (Elf64_Rela relocation; read_struct(&table, &relocation, sizeof relocation);)
            arrput(addresses, relocation.r_offset);
    for (Elf_Scn *section = NULL; next_table(file, SECTION_TYPE_RELR, &section, &table);)
        add_packed(&table, &addresses);
    return addresses;
}

uint64_t packable_relocation_bytes(const struct elf_file *file)
{
    uint64_t relative =
        file->header.e_machine == EM_AARCH64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE;
    uint64_t bytes = 0;
    struct reader table;
    for (Elf_Scn *section = NULL; next_table(file, SHT_RELA, &section, &table);)
        for (Elf64_Rela relocation; read_struct(&table, &relocation, sizeof relocation);)
            if (ELF64_R_TYPE(relocation.r_info) == relative)
                bytes += sizeof relocation;
    return bytes;
}

size_t own_function_lookups(const struct elf_file *file)
{
    Elf_Data *symbols = symbol_cursor_over(file->elf, SHT_DYNSYM).symbols;
    size_t count = 0;
    struct reader table;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; next_table(file, SHT_RELA, &section, &table);)
        for (Elf64_Rela relocation; read_struct(&table, &relocation, sizeof relocation);)
            count += gelf_getsym(symbols, (int)ELF64_R_SYM(relocation.r_info), &symbol) &&
                     GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
    return count;
}
