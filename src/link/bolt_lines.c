#include "link/bolt_lines.h"

#include "base/bytes.h"
#include "base/files/file.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

enum {
    OFFSET_BYTES = 4,
    BYTES_BEFORE_OPCODE_BASE = 11, // from the end of the version
};

// Reads a list of entry formats. True if it is a name in .debug_line_str and then so many numbers.
static bool has_usual_format(struct reader *table, size_t numbers)
{
    bool is_usual = read_uint(table, 1) == 1 + numbers && read_varint(table) == DW_LNCT_path &&
                    read_varint(table) == DW_FORM_line_strp;
    for (size_t i = 0; is_usual && i < numbers; i++)
        is_usual = read_varint(table) && read_varint(table) == DW_FORM_udata;
    return is_usual;
}

// Moves from the start of a line table to its first file, if it is laid out as GCC's are.
static bool skip_to_files(struct reader *table)
{
    if (read_uint(table, OFFSET_BYTES) == UINT32_MAX || read_uint(table, 2) != 5)
        return false;
    read_bytes(table, BYTES_BEFORE_OPCODE_BASE);
    read_bytes(table, read_uint(table, 1) - 1);
    return has_usual_format(table, 0) && read_bytes(table, OFFSET_BYTES * read_varint(table)) &&
           has_usual_format(table, 1) && read_varint(table) >= 2;
}

static struct reader section_bytes(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(elf_section_named(elf, name, header), NULL);
    return data ? reader_over(data->d_buf, data->d_size) : (struct reader){0};
}

// Where file 1 has the unit's name less `old_cut` letters, it gets that of file 0 less `new_cut`.
static struct error *rename_files(const char *path, size_t old_cut, size_t new_cut)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(path, &file));
    GElf_Shdr header;
    struct reader names = section_bytes(file.elf, ".debug_line_str", &header);
    struct reader tables = section_bytes(file.elf, ".debug_line", &header);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    Dwarf *dwarf = dwarf_begin_elf(file.elf, DWARF_C_READ, NULL);
    bool is_written = true;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Attribute attribute;
        Dwarf_Word start;
        if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &start) != 0)
            continue;
        struct reader table = part_from(tables, start);
        if (!skip_to_files(&table))
            continue;
        uint32_t new_name = (uint32_t)(read_uint(&table, OFFSET_BYTES) + new_cut);
        read_varint(&table);
        size_t at = header.sh_offset + reader_left(&tables) - reader_left(&table);
        struct reader old_name = part_from(names, read_uint(&table, OFFSET_BYTES));
        const char *own_name = dwarf_diename(&die);
        if (own_name && *own_name && text_equal(read_string(&old_name), own_name + old_cut))
            is_written &= pwrite(fd, &new_name, OFFSET_BYTES, (off_t)at) == OFFSET_BYTES;
    }
    struct error *err = is_written ? NULL : error_errno("cannot write %s", path);
    dwarf_end(dwarf);
    return err;
}

struct error *bolt_lines_disguise(const char *input)
{
    return rename_files(input, 0, 1);
}

struct error *bolt_lines_restore(const char *output)
{
    return rename_files(output, 1, 0);
}
