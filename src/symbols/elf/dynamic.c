#include "symbols/elf/dynamic.h"

#include "base/array.h"
#include "base/text.h"

struct entry_cursor {
    Elf_Data *entries;
    GElf_Shdr header;
    int next;
    GElf_Dyn entry;
};

static struct entry_cursor entries_of(const struct elf_file *file)
{
    struct entry_cursor at = {0};
    at.entries = elf_getdata(elf_section_typed(file->elf, SHT_DYNAMIC, &at.header), NULL);
    return at;
}

static bool next_tagged(struct entry_cursor *at, int64_t tag)
{
    while (gelf_getdyn(at->entries, at->next++, &at->entry) && at->entry.d_tag != DT_NULL)
        if (at->entry.d_tag == tag)
            return true;
    return false;
}

uint64_t dynamic_value(const struct elf_file *file, int64_t tag)
{
    struct entry_cursor at = entries_of(file);
    return next_tagged(&at, tag) ? at.entry.d_un.d_val : 0;
}

uint64_t dynamic_place(const struct elf_file *file, int64_t tag)
{
    struct entry_cursor at = entries_of(file);
    return next_tagged(&at, tag) ? at.header.sh_addr + (uint64_t)(at.next - 1) * sizeof(Elf64_Dyn) +
                                       offsetof(Elf64_Dyn, d_un)
                                 : 0;
}

char **dynamic_names(const struct elf_file *file, int64_t tag)
{
    char **names = NULL;
    for (struct entry_cursor at = entries_of(file); next_tagged(&at, tag);) {
        const char *name = elf_strptr(file->elf, at.header.sh_link, at.entry.d_un.d_val);
        if (name)
            arrput(names, must_strdup(name));
    }
    return names;
}

// Only the copy of a variable is both defined in a module and relocated in place from elsewhere.
static void mark_copies(const struct elf_file *file, struct dynamic_symbol *symbols)
{
    GElf_Shdr header;
    Elf_Data *table = elf_getdata(elf_section_typed(file->elf, SHT_RELA, &header), NULL);
    uint64_t copy = file->header.e_machine == EM_AARCH64 ? R_AARCH64_COPY : R_X86_64_COPY;
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(table, i, &entry); i++)
        if (GELF_R_TYPE(entry.r_info) == copy && GELF_R_SYM(entry.r_info) < arrlenu(symbols))
            symbols[GELF_R_SYM(entry.r_info)].is_import = true;
}

struct dynamic_symbol *dynamic_symbols(const struct elf_file *file)
{
    struct symbol_cursor table = symbol_cursor_over(file->elf, SHT_DYNSYM);
    struct dynamic_symbol *symbols = NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(file->elf, table.strings, symbol.st_name);
        arrput(symbols, ((struct dynamic_symbol){name ?: "", symbol.st_shndx == SHN_UNDEF,
                                                 type == STT_FUNC || type == STT_GNU_IFUNC}));
    }
    if (elf_file_is_program(file))
        mark_copies(file, symbols);
    return symbols;
}

uint64_t dynamic_export(const struct elf_file *file, const char *name)
{
    for (struct symbol_cursor at = symbol_cursor_over(file->elf, SHT_DYNSYM);
         symbol_cursor_next(&at);)
        if (text_equal(at.name, name))
            return at.symbol.st_value;
    return 0;
}
