#include "symbols/elf/data_uses.h"

#include "arch/cpu.h"
#include "arch/references.h"
#include "base/array.h"
#include "base/text.h"
#include "symbols/elf/pointers.h"

#include <string.h>

enum {
    WORD_BYTES = 8,
    LONGEST_STRING = 4096,
};

const char *const data_kind_sections[] = {".rodata", ".data.rel.ro", ".data", ".bss"};

enum data_kind data_kind_of(const char *section)
{
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        const char *rest = text_after(section, data_kind_sections[kind]);
        if (rest && (*rest == '\0' || *rest == '.'))
            return kind;
    }
    return DATA_KIND_COUNT;
}

static int by_start(const void *left, const void *right)
{
    const struct data_range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

// In an array by address.
static const struct data_range *range_holding(const struct data_range *ranges, uint64_t address)
{
    size_t after = LOWER_BOUND(i, arrlenu(ranges), ranges[i].start <= address);
    return after && address - ranges[after - 1].start < ranges[after - 1].size ? &ranges[after - 1]
                                                                               : NULL;
}

static struct data_range *data_sections(const struct elf_file *file)
{
    struct data_range *sections = NULL;
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at)) && gelf_getshdr(at, &header);) {
        const char *name = elf_section_name(file->elf, &header);
        enum data_kind kind = data_kind_of(name);
        if (kind < DATA_KIND_COUNT && header.sh_flags & SHF_ALLOC && header.sh_size)
            arrput(sections, ((struct data_range){header.sh_addr, header.sh_size, name, kind}));
    }
    SORT(sections, by_start);
    return sections;
}

struct data_range *data_symbols(const struct elf_file *file)
{
    AUTO_ARRAY struct data_range *sections = data_sections(file);
    AUTO_ARRAY struct data_range *all = NULL;
    struct symbol_cursor table = symbol_cursor_over(file->elf, SHT_SYMTAB);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
        const struct data_range *section = range_holding(sections, symbol.st_value);
        const char *name = elf_strptr(file->elf, table.strings, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size && section && name)
            arrput(all,
                   ((struct data_range){symbol.st_value, symbol.st_size, name, section->kind}));
    }
    SORT(all, by_start);
    struct data_range *symbols = NULL;
    EACH (range, all)
        if (!symbols || arrlast(symbols).start != range->start)
            arrput(symbols, *range);
    return symbols;
}

struct finder {
    const struct elf_file *file;
    struct data_range *sections, *symbols, *uses; // arrays
    struct {
        uint64_t key;
    } * seen; // a set of starts
};

static uint64_t size_without_symbol(const struct elf_file *file, const struct data_range *section,
                                    uint64_t address)
{
    uint64_t room = MIN(section->start + section->size - address, LONGEST_STRING);
    const uint8_t *bytes =
        section->kind == DATA_CONSTANT ? elf_file_bytes(file, address, room) : NULL;
    return MIN(bytes ? strnlen((const char *)bytes, room) + 1 : WORD_BYTES, room);
}

static void add_use(struct finder *finder, uint64_t address, size_t user)
{
    const struct data_range *section = range_holding(finder->sections, address);
    if (!section)
        return;
    const struct data_range *symbol = range_holding(finder->symbols, address);
    struct data_range use =
        symbol ? *symbol
               : (struct data_range){address, size_without_symbol(finder->file, section, address),
                                     .kind = section->kind};
    if (hmgeti(finder->seen, use.start) >= 0)
        return;
    hmputs(finder->seen, (__typeof__(*finder->seen)){use.start});
    use.user = user;
    arrput(finder->uses, use);
}

// Code often has a variable's address from the GOT.
static void add_operand(struct finder *finder, const struct pointer *pointers, uint64_t address,
                        size_t user)
{
    size_t at = pointers_from(pointers, address);
    bool is_slot = at < arrlenu(pointers) && pointers[at].at == address &&
                   !range_holding(finder->sections, address);
    add_use(finder, is_slot ? pointers[at].to : address, user);
}

struct data_range *data_used_by(const struct elf_file *file, const struct code_range *code)
{
    if (file->header.e_machine != cpu_elf_machine)
        return NULL;
    struct finder finder = {file, data_sections(file), data_symbols(file)};
    AUTO_ARRAY struct pointer *pointers = pointers_in(file);
    EACH (range, code) {
        struct code_span span = {elf_file_bytes(file, range->start, range->size), range->start,
                                 range->size, file->header.e_type == ET_EXEC};
        AUTO_ARRAY uint64_t *addresses = NULL;
        if (span.bytes)
            cpu_list_operand_addresses(span, &addresses);
        EACH (address, addresses)
            add_operand(&finder, pointers, *address, (size_t)(range - code));
    }
    for (size_t i = 0, named = arrlenu(finder.uses); i < named; i++) {
        struct data_range use = finder.uses[i];
        for (size_t at = pointers_from(pointers, use.start);
             at < arrlenu(pointers) && pointers[at].at < use.start + use.size; at++)
            add_use(&finder, pointers[at].to, use.user);
    }
    arrfree(finder.sections);
    arrfree(finder.symbols);
    hmfree(finder.seen);
    return finder.uses;
}
