#include "symbols/binary.h"

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"
#include "symbols/debug_file.h"
#include "symbols/unwind.h"

#include <string.h>

struct code_section {
    uint64_t start, end;
    bool is_text;
};

// A symbol, or an unwind entry that stands in for one.
struct label {
    uint64_t start, size;
    const char *name, *source;
    uint8_t binding;
};

static struct code_section *code_sections(Elf *elf)
{
    struct code_section *sections = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        const char *name = elf_section_name(elf, &header);
        struct code_section code = {header.sh_addr, header.sh_addr + header.sh_size,
                                    text_starts_with(name, ".text")};
        if (!strstr(name, "plt") || code.is_text)
            arrput(sections, code);
    }
    return sections;
}

static const struct code_section *section_holding(const struct code_section *sections,
                                                  uint64_t address)
{
    EACH (section, sections)
        if (address >= section->start && address < section->end)
            return section;
    return NULL;
}

static void add_symbol_labels(struct binary *binary, Elf *elf, uint32_t table_type,
                              struct label **labels)
{
    const char *source = NULL, *source_copy = NULL;
    for (struct symbol_cursor at = symbol_cursor_over(elf, table_type); symbol_cursor_next(&at);) {
        if (at.source && at.source != source) {
            source = at.source;
            source_copy = arena_strdup(&binary->arena, source);
        }
        size_t length = strcspn(at.name, "@"); // linkers order names without their versions
        struct label label = {
            .start = at.symbol.st_value,
            .size = at.symbol.st_size,
            .name = length ? arena_strndup(&binary->arena, at.name, length) : NULL,
            .source = at.source ? source_copy : NULL,
            .binding = GELF_ST_BIND(at.symbol.st_info),
        };
        arrput(*labels, label);
    }
}

static void add_unwind_labels(const struct elf_file *file, struct label **labels)
{
    AUTO_ARRAY struct code_range *ranges = unwind_ranges(file);
    EACH (range, ranges)
        arrput(*labels, ((struct label){.start = range->start, .size = range->size}));
}

static int name_rank(const struct label *label)
{
    if (!label->name)
        return 3;
    return label->binding == STB_GLOBAL ? 0 : label->binding == STB_LOCAL ? 2 : 1;
}

static int by_start_then_best_name(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    if (name_rank(a) != name_rank(b) || !a->name)
        return COMPARE(name_rank(a), name_rank(b));
    return strcmp(a->name, b->name);
}

static struct function function_of_labels(struct binary *binary, const struct label *labels,
                                          size_t count)
{
    struct function function = {
        .start = labels->start,
        .source = labels->source,
        .names = arena_alloc(&binary->arena, count * sizeof *function.names),
    };
    for (size_t i = 0; i < count; i++) {
        function.size = MAX(function.size, labels[i].size);
        bool repeats = i > 0 && labels[i].name && text_equal(labels[i].name, labels[i - 1].name);
        if (labels[i].name && !repeats)
            function.names[function.name_count++] = labels[i].name;
    }
    return function;
}

static void add_functions(struct binary *binary, const struct code_section *sections,
                          struct label *labels)
{
    SORT(labels, by_start_then_best_name);
    size_t count = arrlenu(labels);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && labels[next].start == labels[first].start)
            next++;
        const struct code_section *section = section_holding(sections, labels[first].start);
        if (!section)
            continue;
        struct function function = function_of_labels(binary, labels + first, next - first);
        if (!function.size) // assembly without .size reaches to whatever follows
            function.size = next < count ? labels[next].start - function.start : UINT64_MAX;
        function.size = MIN(function.size, section->end - function.start);
        function.is_orderable = section->is_text;
        arrput(binary->functions, function);
    }
}

static void add_debug_file_labels(struct binary *binary, const struct elf_file *file,
                                  char *const *places, struct label **labels)
{
    AUTO_FREE char *path = debug_file_for(binary->path, file, places);
    CLEANUP(elf_file) struct elf_file debug = {0};
    if (path && succeeded(elf_file_open(path, &debug)))
        add_symbol_labels(binary, debug.elf, SHT_SYMTAB, labels);
}

struct error *binary_load(const char *path, char *const *places, struct binary **out)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(path, &file));
    struct binary *binary = must_calloc(1, sizeof *binary);
    binary->path = arena_strdup(&binary->arena, path);
    binary->id = elf_file_build_id(&file);

    AUTO_ARRAY struct label *labels = NULL;
    add_symbol_labels(binary, file.elf, SHT_SYMTAB, &labels);
    if (!labels)
        add_debug_file_labels(binary, &file, places, &labels);
    binary->has_symbols = labels != NULL;
    if (!binary->has_symbols) {
        add_symbol_labels(binary, file.elf, SHT_DYNSYM, &labels);
        add_unwind_labels(&file, &labels);
    }

    AUTO_ARRAY struct code_section *sections = code_sections(file.elf);
    EACH (section, sections)
        binary->code_size += section->end - section->start;
    add_functions(binary, sections, labels);
    *out = binary;
    return NULL;
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    arrfree(binary->functions);
    arena_cleanup(&binary->arena);
    free(binary);
}

struct error *binary_need_symbols(const struct binary *binary)
{
    if (binary->has_symbols)
        return NULL;
    return error_hint(error_new("%s has no function symbols", path_short(binary->path)),
                      "use the build before it is stripped, or point --symbols at its debug file");
}

const struct function *binary_function_at(const struct binary *binary, uint64_t start)
{
    const struct function *functions = binary->functions;
    size_t at = LOWER_BOUND(i, arrlenu(functions), functions[i].start < start);
    return at < arrlenu(functions) && functions[at].start == start ? &functions[at] : NULL;
}

const struct function *binary_function_holding(const struct binary *binary, uint64_t address)
{
    const struct function *functions = binary->functions;
    size_t after = LOWER_BOUND(i, arrlenu(functions), functions[i].start <= address);
    const struct function *last = after ? &functions[after - 1] : NULL;
    return last && address - last->start < last->size ? last : NULL;
}

bool function_is_startup_glue(const struct function *function)
{
    for (uint32_t i = 0; i < function->name_count; i++)
        if (TEXT_IS_ANY(function->names[i], "_start", "_start_c", "_init", "_fini", "frame_dummy",
                        "register_tm_clones", "deregister_tm_clones", "__do_global_dtors_aux",
                        "_dl_relocate_static_pie", "__do_init", "__do_fini"))
            return true;
    return false;
}
