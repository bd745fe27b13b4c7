#include "symbols/elf/unwind.h"

#include "base/array.h"
#include "base/bytes.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum {
    FORMAT_BITS = 0x0f,
    BASE_BITS = 0x70,
};

// How the entries that share a CIE encode their addresses, by the CIE's offset.
struct encoding_map {
    Dwarf_Off key;
    uint8_t value;
};

static uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_udata4:
        return read_uint(reader, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)read_int(reader, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return read_uint(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    struct reader data = reader_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return (uint8_t)read_uint(&data, 1);
        if (*letter == 'L')
            read_uint(&data, 1);
        else if (*letter == 'P')
            read_encoded(&data, (uint8_t)read_uint(&data, 1));
    }
    return DW_EH_PE_absptr;
}

int code_range_compare(const void *a, const void *b)
{
    return COMPARE(((const struct code_range *)a)->start, ((const struct code_range *)b)->start);
}

struct code_range *unwind_entries(const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_section_named(file->elf, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return NULL;

    struct code_range *ranges = NULL;
    struct encoding_map *encodings = NULL;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            bool is_of_signals = strchr(entry.cie.augmentation, 'S');
            hmput(encodings, at, is_of_signals ? DW_EH_PE_omit : address_encoding(&entry.cie));
            continue;
        }
        uint8_t encoding = hmget(encodings, entry.fde.CIE_pointer);
        struct reader fields = {.at = entry.fde.start, .end = entry.fde.end};
        uint64_t here = header.sh_addr + (uint64_t)(fields.at - (const uint8_t *)data->d_buf);
        struct code_range range = {.start = (encoding & BASE_BITS) == DW_EH_PE_pcrel ? here : 0};
        range.start += read_encoded(&fields, encoding);
        range.size = read_encoded(&fields, encoding);
        if (!fields.failed && range.size)
            arrput(ranges, range);
    }
    hmfree(encodings);
    return ranges;
}

struct code_range *unwind_ranges(const struct elf_file *file)
{
    struct code_range *ranges = unwind_entries(file);
    SORT(ranges, code_range_compare);
    return ranges;
}
