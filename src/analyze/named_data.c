#include "analyze/named_data.h"

#include "base/array.h"

#include <Zydis/Zydis.h>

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
