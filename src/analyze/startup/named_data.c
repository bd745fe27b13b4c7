#include "analyze/startup/named_data.h"

#include "arch/cpu.h"
#include "arch/references.h"
#include "base/array.h"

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
    if (file->header.e_machine != cpu_elf_machine)
        return NULL;
    uint64_t *addresses = NULL;
    EACH (range, code) {
        const uint8_t *bytes = elf_file_bytes(file, range->start, range->size);
        bool is_fixed = file->header.e_type == ET_EXEC;
        if (bytes)
            cpu_list_operand_addresses(
                (struct code_span){bytes, range->start, range->size, is_fixed}, &addresses);
    }
    drop_code_addresses(file, &addresses);
    return addresses;
}
