#include "analyze/touched_data.h"

#include "base/array.h"
#include "base/bytes.h"

#include <Zydis/Zydis.h>

enum {
    SECTION_TYPE_RELR = 19, // SHT_RELR, which older headers lack
    WORD = 8,
};

// Position-dependent code also names addresses outright, and any large constant may be one.
static void add_operands(const ZydisDecodedInstruction *instruction, uint64_t end,
                         bool is_position_dependent, uint64_t **out)
{
    bool is_branch = instruction->raw.imm[0].is_relative;
    if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE && !is_branch)
        arrput(*out, end + (uint64_t)instruction->raw.disp.value);
    else if (is_position_dependent && instruction->raw.disp.size >= 32)
        arrput(*out, (uint64_t)instruction->raw.disp.value);
    if (is_position_dependent && !is_branch && instruction->raw.imm[0].size >= 32)
        arrput(*out, instruction->raw.imm[0].value.u);
}

// To take a function's address does not read it.
static void drop_code_addresses(const struct elf_file *file, uint64_t **addresses)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        for (size_t i = arrlenu(*addresses); i-- > 0;)
            if ((*addresses)[i] - header.sh_addr < header.sh_size)
                arrdelswap(*addresses, i);
    }
}

uint64_t *data_named_by_code(const struct elf_file *file, const struct code_range *code)
{
    if (file->header.e_machine != EM_X86_64)
        return NULL;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t *addresses = NULL;
    EACH (range, code) {
        const uint8_t *bytes = elf_file_bytes(file, range->start, range->size);
        ZydisDecodedInstruction instruction;
        for (uint64_t done = 0;
             bytes && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                          &decoder, NULL, bytes + done, range->size - done, &instruction));) {
            done += instruction.length;
            add_operands(&instruction, range->start + done, file->header.e_type == ET_EXEC,
                         &addresses);
        }
    }
    drop_code_addresses(file, &addresses);
    return addresses;
}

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

static Elf64_Rela read_relocation(struct reader *table)
{
    Elf64_Rela relocation = {.r_offset = read_uint(table, WORD)};
    relocation.r_info = read_uint(table, WORD);
    relocation.r_addend = read_int(table, WORD);
    return relocation;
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

uint64_t *data_relocated(const struct elf_file *file)
{
    uint64_t *addresses = NULL;
    struct reader table;
    for (Elf_Scn *section = NULL; next_table(file, SHT_RELA, &section, &table);)
        while (reader_left(&table) >= sizeof(Elf64_Rela))
            arrput(addresses, read_relocation(&table).r_offset);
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
        while (reader_left(&table) >= sizeof(Elf64_Rela))
            if (ELF64_R_TYPE(read_relocation(&table).r_info) == relative)
                bytes += sizeof(Elf64_Rela);
    return bytes;
}
