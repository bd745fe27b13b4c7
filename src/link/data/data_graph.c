#include "link/data/data_graph.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/data/data_order.h"
#include "link/linkers/section_map.h"
#include "symbols/name_key.h"

#include <string.h>

// A relocation of the object in hand.
struct site {
    uint64_t offset;
    uint32_t symbol;
};

struct object_section {
    GElf_Shdr header;
    Elf_Scn *relocations;
    struct site *sites; // array by offset, once they are asked for
    uint32_t index;     // in the graph, or NO_SECTION
    uint32_t symbol_count;
    bool is_named_after_symbol;
};

struct object_reader {
    struct data_graph *graph;
    const struct object *object;
    struct symbol_cursor table;
    struct object_section *sections; // array
};

struct symbol {
    GElf_Sym entry;
    const char *name;
    struct object_section *section; // or NULL
};

struct data_graph data_graph_for(const char *const *functions)
{
    struct data_graph graph = {0};
    shdefault(graph.first_user, SIZE_MAX);
    shdefault(graph.globals, NO_SECTION);
    EACH (name, functions)
        shput(graph.first_user, *name, SIZE_MAX);
    return graph;
}

void data_graph_cleanup(struct data_graph *graph)
{
    arrfree(graph->objects);
    arrfree(graph->sections);
    arrfree(graph->users);
    arrfree(graph->references);
    shfree(graph->first_user);
    shfree(graph->globals);
    shfree(graph->name_counts);
    shfree(graph->fixed_names);
    literals_cleanup(&graph->literals);
    arena_cleanup(&graph->arena);
}

uint32_t data_graph_target(struct data_graph *graph, const struct data_reference *reference)
{
    return reference->name ? (uint32_t)shget(graph->globals, reference->name) : reference->section;
}

static bool read_symbol(const struct object_reader *reader, size_t index, struct symbol *out)
{
    const struct symbol_cursor *table = &reader->table;
    Elf32_Word section = 0;
    if (!gelf_getsymshndx(table->symbols, table->large_indexes, (int)index, &out->entry, &section))
        return false;
    if (out->entry.st_shndx < SHN_LORESERVE)
        section = out->entry.st_shndx;
    out->name = elf_strptr(table->elf, table->strings, out->entry.st_name) ?: "";
    out->section =
        section && section < arrlenu(reader->sections) ? &reader->sections[section] : NULL;
    return true;
}

static uint32_t add_section(struct data_graph *graph, Elf *elf, Elf_Scn *at,
                            const GElf_Shdr *header)
{
    const char *name = elf_section_name(elf, header);
    enum data_kind kind = data_kind_of(name);
    if (kind == DATA_KIND_COUNT || !header->sh_size ||
        (header->sh_flags & (SHF_ALLOC | SHF_TLS | SHF_EXECINSTR)) != SHF_ALLOC)
        return NO_SECTION;
    struct data_section section = {
        arena_strdup(&graph->arena, name),
        .object = (uint32_t)arrlen(graph->objects) - 1,
        .kind = kind,
        .size = header->sh_size,
        .is_merged = header->sh_flags & SHF_MERGE,
        .has_strings = header->sh_flags & SHF_MERGE && header->sh_flags & SHF_STRINGS,
    };
    size_t earlier = shget(graph->name_counts, section.name);
    shput(graph->name_counts, section.name, earlier + !(header->sh_flags & SHF_GROUP));
    uint32_t index = (uint32_t)arrlen(graph->sections);
    arrput(graph->sections, section);
    const Elf_Data *strings = section.has_strings ? elf_rawdata(at, NULL) : NULL;
    if (strings && strings->d_buf)
        literals_add(&graph->literals, index, strings->d_buf, strings->d_size,
                     MAX(header->sh_addralign, 1));
    return index;
}

static void read_sections(struct object_reader *reader)
{
    Elf *elf = reader->object->elf;
    arrput(reader->sections, ((struct object_section){.index = NO_SECTION}));
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);)
        arrput(reader->sections,
               ((struct object_section){header,
                                        .index = add_section(reader->graph, elf, at, &header)}));
    EACH (section, reader->sections)
        if (section->header.sh_type == SHT_RELA &&
            section->header.sh_info < arrlenu(reader->sections))
            reader->sections[section->header.sh_info].relocations =
                elf_getscn(elf, (size_t)(section - reader->sections));
}

static void add_variable(struct data_graph *graph, const struct symbol *symbol)
{
    struct object_section *home = symbol->section;
    if (home->index == NO_SECTION)
        return;
    const char *name = arena_strdup(&graph->arena, symbol->name);
    struct data_section *section = &graph->sections[home->index];
    int binding = GELF_ST_BIND(symbol->entry.st_info);
    if (binding == STB_GLOBAL || (binding != STB_LOCAL && shgeti(graph->globals, name) < 0))
        shput(graph->globals, name, home->index);
    const char *suffix = section->name + strlen(data_kind_sections[section->kind]);
    bool is_namesake = text_ends_with(suffix, name) && strlen(name) < strlen(suffix) &&
                       suffix[strlen(suffix) - strlen(name) - 1] == '.';
    home->symbol_count++;
    section->has_label |= !symbol->entry.st_size;
    home->is_named_after_symbol |= is_namesake;
    if (symbol->entry.st_size == section->size && (is_namesake || !section->symbol))
        section->symbol = name;
}

// The assembler's own labels, and Arm's marks between code and data.
static bool is_internal(const char *name)
{
    return !*name || *name == '$' || text_starts_with(name, ".L");
}

static void read_symbols(struct object_reader *reader)
{
    struct symbol symbol;
    for (size_t i = 0; read_symbol(reader, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.entry.st_info);
        if (symbol.section && (type == STT_OBJECT || type == STT_NOTYPE) &&
            !is_internal(symbol.name))
            add_variable(reader->graph, &symbol);
    }
}

// A section of any other name has it from an attribute, and may be one of a set that is read from
// end to end.
static void judge_sections(struct object_reader *reader)
{
    struct data_graph *graph = reader->graph;
    EACH (read, reader->sections) {
        if (read->index == NO_SECTION)
            continue;
        struct data_section *section = &graph->sections[read->index];
        bool is_plain = data_section_is_plain(section->name);
        bool is_compilers =
            is_plain || section->is_merged || read->is_named_after_symbol || !read->symbol_count;
        section->is_shared = is_plain && !section->symbol && read->symbol_count;
        arrlast(graph->objects).has_data = true;
        arrlast(graph->objects).has_data_sections |=
            read->is_named_after_symbol && !is_plain && !(read->header.sh_flags & SHF_GROUP);
        if (!is_compilers)
            name_map_add(&graph->fixed_names, section->name);
    }
}

static int by_offset(const void *left, const void *right)
{
    return COMPARE(((const struct site *)left)->offset, ((const struct site *)right)->offset);
}

static const struct site *sites_of(struct object_section *section)
{
    Elf_Data *data = elf_getdata(TAKE(section->relocations), NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry); i++)
        arrput(section->sites, ((struct site){entry.r_offset, (uint32_t)GELF_R_SYM(entry.r_info)}));
    if (data)
        SORT(section->sites, by_offset);
    return section->sites;
}

static void add_reference(struct object_reader *reader, const struct site *site)
{
    struct data_graph *graph = reader->graph;
    struct symbol symbol;
    if (!read_symbol(reader, site->symbol, &symbol) ||
        (symbol.section && symbol.section->index == NO_SECTION))
        return;
    struct data_reference reference = {0};
    if (GELF_ST_BIND(symbol.entry.st_info) != STB_LOCAL)
        reference.name = arena_strdup(&graph->arena, symbol.name);
    else if (symbol.section)
        reference.section = symbol.section->index;
    else
        return;
    arrput(graph->references, reference);
}

static struct reference_span add_references(struct object_reader *reader,
                                            struct object_section *section, uint64_t offset,
                                            uint64_t size)
{
    size_t first = arrlenu(reader->graph->references);
    const struct site *sites = sites_of(section);
    for (size_t at = LOWER_BOUND(i, arrlenu(sites), sites[i].offset < offset);
         at < arrlenu(sites) && sites[at].offset - offset < size; at++)
        add_reference(reader, &sites[at]);
    return (struct reference_span){first, arrlenu(reader->graph->references) - first};
}

// Of an inline function the linker keeps the first copy.
static void add_user(struct object_reader *reader, const struct object_function *function)
{
    struct data_graph *graph = reader->graph;
    ptrdiff_t wanted = shgeti(graph->first_user, function->name);
    if (wanted < 0 || function->section_index >= arrlenu(reader->sections) ||
        (function->is_comdat && graph->first_user[wanted].value != SIZE_MAX))
        return;
    struct data_user user = {add_references(reader, &reader->sections[function->section_index],
                                            function->offset, function->size),
                             graph->first_user[wanted].value};
    graph->first_user[wanted].value = arrlenu(graph->users);
    arrput(graph->users, user);
}

static void add_object(const struct object *object, void *context)
{
    struct data_graph *graph = context;
    arrput(graph->objects, ((struct data_object){
                               arena_strdup(&graph->arena, object->path),
                               object->member ? arena_strdup(&graph->arena, object->member) : NULL,
                               object_is_temporary(object->path)}));
    struct object_reader reader = {graph, object, symbol_cursor_over(object->elf, SHT_SYMTAB)};
    read_sections(&reader);
    read_symbols(&reader);
    judge_sections(&reader);
    EACH (function, object->functions)
        add_user(&reader, function);
    EACH (section, reader.sections) {
        if (section->index != NO_SECTION)
            graph->sections[section->index].references =
                add_references(&reader, section, 0, section->header.sh_size);
        arrfree(section->sites);
    }
    arrfree(reader.sections);
}

void data_graph_search(struct data_graph *graph, const char *path)
{
    object_scan(path, add_object, graph);
}

char *data_object_pattern(const struct data_object *object)
{
    AUTO_FREE char *name = text_format("%s%s%s", path_name(object->path), object->member ? ":" : "",
                                       object->member ?: "");
    return name_without_hashes(name);
}
