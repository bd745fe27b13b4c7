#include "link/check/blame.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/linkers/linker.h"
#include "symbols/elf/elf_file.h"
#include "symbols/search/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    MOST_SECTIONS_NAMED = 8
};

static const char gcc_lto_source[] = "<artificial>";

struct output_section {
    uint64_t start, size;
    const char *name;
};

struct inquiry {
    const struct order_check *check;
    const struct binary *binary;
    const struct link_command *command; // or NULL
    struct section_map *section_map;
    struct elf_file file;
    const struct linker *linker;
    struct output_section *sections; // array: those with code, by address
    struct blame blame;
};

static int compare_sections(const void *left, const void *right)
{
    const struct output_section *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

// All but GNU ld sign their work.
static const struct linker *linker_of_file(Elf *elf)
{
    GElf_Shdr header;
    if (elf_section_named(elf, ".note.gnu.gold-version", &header))
        return &linker_gold;
    const Elf_Data *comment = elf_getdata(elf_section_named(elf, ".comment", &header), NULL);
    const struct linker *const signers[] = {&linker_mold, &linker_lld, &linker_wild};
    for (size_t i = 0; comment && comment->d_buf && i < COUNT_OF(signers); i++)
        if (memmem(comment->d_buf, comment->d_size, signers[i]->banner, strlen(signers[i]->banner)))
            return signers[i];
    return &linker_gnu_ld;
}

static void read_output(struct inquiry *inquiry)
{
    if (!succeeded(elf_file_open(inquiry->binary->path, &inquiry->file)))
        return;
    Elf *elf = inquiry->file.elf;
    inquiry->linker = linker_of_file(elf);
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        struct output_section section = {header.sh_addr, header.sh_size,
                                         elf_section_name(elf, &header)};
        if (header.sh_flags & SHF_EXECINSTR && section.size)
            arrput(inquiry->sections, section);
    }
    SORT(inquiry->sections, compare_sections);
}

static void inquiry_cleanup(struct inquiry *inquiry)
{
    elf_file_cleanup(&inquiry->file);
    arrfree(inquiry->sections);
}

static const char *output_section_of(const struct inquiry *inquiry, const struct function *function)
{
    const struct output_section *sections = inquiry->sections;
    size_t after = LOWER_BOUND(i, arrlenu(sections), sections[i].start <= function->start);
    return after ? sections[after - 1].name : ".text";
}

static void charge(struct inquiry *inquiry, enum cause cause, const char *name)
{
    inquiry->blame.causes[cause].functions++;
    if (name)
        strings_add_once(&inquiry->blame.causes[cause].names, name);
}

static bool has_name(const struct function *function, const char *name)
{
    size_t length = strcspn(name, "@"); // a binary's names have no versions
    for (uint32_t i = 0; function && i < function->name_count; i++)
        if (strlen(function->names[i]) == length && !strncmp(function->names[i], name, length))
            return true;
    return false;
}

// A name proves nothing: every program has a main(). But a linker copies a section whole, so each
// function of it must be at its own distance in the binary.
static bool is_source_of(const struct inquiry *inquiry, const struct mapped_function *mapped,
                         const struct function *function)
{
    if (mapped->function.size && mapped->function.size != function->size)
        return false;
    uint64_t base = function->start - mapped->function.offset;
    EACH (other, inquiry->section_map->objects[mapped->object].neighbours) {
        if (other->section_index != mapped->function.section_index)
            continue;
        const struct function *there = binary_function_at(inquiry->binary, base + other->offset);
        if (!has_name(there, other->name) && (there || !other->is_local)) // -x drops local names
            return false;
    }
    return true;
}

// What keeps the function from moving on its own, or CAUSE_COUNT.
static enum cause cause_in_object(const struct inquiry *inquiry,
                                  const struct mapped_function *mapped)
{
    const struct known_object *object = &inquiry->section_map->objects[mapped->object];
    AUTO_FREE char *path = path_resolve(object->path);
    if (inquiry->linker == &linker_mold && mold_leaves_runtime(path))
        return CAUSE_MOLD_RUNTIME;
    bool is_shared = is_in_shared_text(&mapped->function);
    if (is_shared && object->sectioning == SECTIONS_UNNAMED && inquiry->linker != &linker_lld)
        return CAUSE_UNNAMED_SECTIONS;
    if (mapped->function.is_alone && !(is_shared && inquiry->linker == &linker_gold))
        return CAUSE_COUNT;
    if (!is_shared)
        return CAUSE_SHARED_SECTION;
    if (path_is_system(path))
        return CAUSE_PREBUILT;
    return object->sectioning == SECTIONS_SHARED   ? CAUSE_NO_FUNCTION_SECTIONS
           : object->sectioning == SECTIONS_MERGED ? CAUSE_PARTIAL_LINK
                                                   : CAUSE_ASSEMBLY;
}

// Of the objects that fit, a partial link is to blame only if its parts are not, and any other
// only if none would let the function move.
static int precedence(enum cause cause, bool is_merged)
{
    if (cause == CAUSE_COUNT)
        return is_merged ? 0 : 3;
    return cause == CAUSE_PARTIAL_LINK ? 1 : 2;
}

static const struct mapped_function *mapped_function_of(const struct inquiry *inquiry,
                                                        const struct function *function,
                                                        enum cause *cause)
{
    struct section_map *map = inquiry->section_map;
    AUTO_ARRAY const struct mapped_function **fitting = NULL;
    bool is_merged = false;
    for (uint32_t i = 0; i < function->name_count; i++) {
        size_t at = shget(map->first, function->names[i]);
        for (; at != SIZE_MAX; at = map->items[at].next) {
            if (!is_source_of(inquiry, &map->items[at], function))
                continue;
            arrput(fitting, &map->items[at]);
            is_merged |= map->objects[map->items[at].object].sectioning == SECTIONS_MERGED;
        }
    }
    const struct mapped_function *best = NULL;
    EACH (mapped, fitting) {
        enum cause own = cause_in_object(inquiry, *mapped);
        if (!best || precedence(own, is_merged) > precedence(*cause, is_merged)) {
            best = *mapped;
            *cause = own;
        }
    }
    return best;
}

static void charge_mapped_function(struct inquiry *inquiry, enum cause cause,
                                   const struct mapped_function *mapped)
{
    const struct known_object *object = &inquiry->section_map->objects[mapped->object];
    AUTO_FREE char *name = known_object_name(object);
    if (cause == CAUSE_SHARED_SECTION)
        charge(inquiry, cause, mapped->function.section);
    else if (cause == CAUSE_PREBUILT || cause == CAUSE_MOLD_RUNTIME)
        charge(inquiry, cause, path_name(object->path));
    else
        charge(inquiry, cause, object->is_temporary ? "sources in the link command" : name);
}

// lld and gold order each output section on its own. A script for GNU ld gathers from all.
static bool blame_output_sections(struct inquiry *inquiry, uint64_t functions)
{
    AUTO_STRINGS char **names = NULL;
    bool is_large = false;
    EACH (function, inquiry->check->listed) {
        const char *name = output_section_of(inquiry, *function);
        is_large |= text_starts_with(name, ".ltext");
        if (arrlen(names) < MOST_SECTIONS_NAMED)
            strings_add_once(&names, name);
    }
    if (arrlen(names) < 2 || (inquiry->linker != &linker_lld && inquiry->linker != &linker_gold))
        return false;
    enum cause cause = is_large ? CAUSE_LARGE_MODEL : CAUSE_OUTPUT_SECTIONS;
    inquiry->blame.causes[cause].functions = functions;
    inquiry->blame.causes[cause].names = is_large ? NULL : TAKE(names);
    return true;
}

static void blame_link_itself(struct inquiry *inquiry, uint64_t functions)
{
    if (inquiry->command && inquiry->command->has_own_script)
        inquiry->blame.causes[CAUSE_OWN_SCRIPT].functions = functions;
    else if (!blame_output_sections(inquiry, functions) && inquiry->command &&
             inquiry->section_map->has_lto)
        inquiry->blame.causes[CAUSE_LTO].functions = arrlenu(inquiry->blame.unseen);
}

// An order that huddle wrote does not list these, so a link also goes by their share of the code.
static void blame_custom_sections(struct inquiry *inquiry)
{
    AUTO_ARRAY const struct function **all = NULL;
    uint64_t custom_bytes = 0, bytes = 0;
    EACH (function, inquiry->binary->functions) {
        bytes += function->size;
        if (!function->is_orderable) {
            custom_bytes += function->size;
            arrput(all, function);
        }
    }
    bool is_most = inquiry->command && custom_bytes > bytes / 2;
    EACH (function, (is_most ? all : inquiry->check->left_out)) {
        const char *section = output_section_of(inquiry, *function);
        if (!text_section_suffix(section) && !TEXT_IS_ANY(section, ".init", ".fini"))
            charge(inquiry, CAUSE_CUSTOM_SECTION, section);
    }
}

static void blame_functions(struct inquiry *inquiry)
{
    if (inquiry->linker == &linker_wild) {
        inquiry->blame.causes[CAUSE_WILD].functions = arrlenu(inquiry->check->stuck);
        return;
    }
    uint64_t free_to_move = 0;
    EACH (function, inquiry->check->stuck) {
        enum cause cause = CAUSE_COUNT;
        const struct mapped_function *mapped = mapped_function_of(inquiry, *function, &cause);
        if (!mapped)
            arrput(inquiry->blame.unseen, *function);
        if (cause == CAUSE_COUNT) {
            free_to_move++;
            continue;
        }
        charge_mapped_function(inquiry, cause, mapped);
        arrput(inquiry->blame.held, *function);
    }
    // Each object that moves whole can put the function after it out of place.
    if (2 * free_to_move > arrlenu(inquiry->check->stuck))
        blame_link_itself(inquiry, free_to_move);
    blame_custom_sections(inquiry);
}

struct blame blame_link(const struct order_check *check, const struct binary *binary,
                        const struct link_command *command, struct section_map *map)
{
    CLEANUP(inquiry) struct inquiry inquiry = {check, binary, command, map};
    read_output(&inquiry);
    blame_functions(&inquiry);
    if (inquiry.blame.causes[CAUSE_PARTIAL_LINK].functions) {
        blame_cleanup(&inquiry.blame);
        section_map_search_nearby(map, binary);
        blame_functions(&inquiry);
    }
    return inquiry.blame;
}

// A unit whose functions have sections of their own describes each with a range of its own.
static void blame_range(struct inquiry *inquiry, Dwarf_Die *unit, uint64_t start, uint64_t end)
{
    const struct function *const *stuck = inquiry->check->stuck;
    const char *name = dwarf_diename(unit);
    size_t at = LOWER_BOUND(i, arrlenu(stuck), stuck[i]->start < start);
    for (; name && at < arrlenu(stuck) && stuck[at]->start < end; at++) {
        if (stuck[at]->size >= end - start || is_global_initializer(stuck[at]->names[0]))
            continue;
        arrput(inquiry->blame.held, stuck[at]);
        if (text_equal(name, gcc_lto_source))
            charge(inquiry, CAUSE_LTO, NULL);
        else if (dwarf_srclang(unit) == DW_LANG_Mips_Assembler)
            charge(inquiry, CAUSE_ASSEMBLY, name);
        else
            charge(inquiry, CAUSE_NO_FUNCTION_SECTIONS, name);
    }
}

static void blame_units(struct inquiry *inquiry)
{
    CLEANUP(elf_file) struct elf_file holder = {0};
    Dwarf *dwarf = dwarf_open_for(inquiry->binary->path, &inquiry->file, NULL, &holder);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            blame_range(inquiry, &unit, start, end);
    }
    dwarf_end(dwarf);
}

// GNU ld blanks that name, and adds one blank name to every file.
static bool has_gcc_lto(Elf *elf)
{
    struct symbol_cursor table = symbol_cursor_over(elf, SHT_SYMTAB);
    size_t blanks = 0;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, table.strings, symbol.st_name);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE &&
            (*name ? text_equal(name, gcc_lto_source) : ++blanks > 1))
            return true;
    }
    return false;
}

struct blame blame_binary(const struct order_check *check, const struct binary *binary)
{
    if (binary->platform != PLATFORM_ELF)
        return (struct blame){0};
    AUTO_ARRAY const char **wanted = NULL;
    EACH (function, check->stuck)
        arrput(wanted, (*function)->names[0]);
    CLEANUP(section_map) struct section_map map = section_map_for(wanted, NULL);
    if (wanted)
        section_map_search_nearby(&map, binary);
    CLEANUP(inquiry) struct inquiry inquiry = {check, binary, NULL, &map};
    read_output(&inquiry);
    blame_functions(&inquiry);
    if (wanted && inquiry.file.elf && arrlen(inquiry.blame.unseen) == arrlen(wanted))
        blame_units(&inquiry);
    inquiry.blame.has_gcc_lto = inquiry.blame.unseen && has_gcc_lto(inquiry.file.elf);
    inquiry.blame.moves_any_section =
        inquiry.linker == &linker_lld || inquiry.linker == &linker_gnu_ld;
    return inquiry.blame;
}

void blame_cleanup(struct blame *blame)
{
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        strings_cleanup(&blame->causes[i].names);
    arrfree(blame->held);
    arrfree(blame->unseen);
    *blame = (struct blame){0};
}
