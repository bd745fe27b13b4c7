// The functions of a PE file: from its PDB, its map and its own symbols, whichever are at hand.
#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/load.h"
#include "symbols/pe/link_map.h"
#include "symbols/pe/pdb.h"
#include "symbols/pe/pe_file.h"
#include "symbols/search/windows_search.h"

enum {
    X86_JUMP = 0xe9,
    X86_JUMP_BYTES = 5,
    X86_TRAP = 0xcc,
    ARM64_THUNK_BYTES = 12,
    LEAST_THUNKS = 3,
};

struct map_search {
    const struct pe_file *file;
    struct label_set *labels;
    char *const *paths;
    char *other_build;
    const char *difference;
};

static bool has_same_code_size(const struct pe_file *file, const struct label_set *map)
{
    EACH (code, map->sections)
        EACH (section, file->sections)
            if (section->address == code->start)
                return section->size == code->end - code->start;
    return false;
}

// Whether the map puts a public function elsewhere than the PDB does.
static bool contradicts(const struct label_set *map, const struct label_set *pdb)
{
    AUTO_MAP struct name_map *starts = NULL;
    EACH (label, pdb->items)
        if (label->name && label->rank == LABEL_GLOBAL)
            shput(starts, label->name, label->start);
    EACH (label, map->items)
        if (label->rank == LABEL_GLOBAL && shgeti(starts, label->name) >= 0 &&
            shget(starts, label->name) != label->start)
            return true;
    return false;
}

// How the map shows that it is of another link, or NULL. It has no id, so where its name or its
// time stamp does not vouch for it, its layout has to.
static const char *map_difference(const struct pe_file *file, const struct link_map_facts *facts,
                                  const struct label_set *map, bool is_named_for_it)
{
    bool has_same_time = facts->time_stamp == file->time_stamp;
    if (!has_same_time && !facts->is_reproducible)
        return "its time stamp differs";
    if (facts->entry && file->entry && facts->entry != file->entry)
        return "its entry point differs";
    return (has_same_time && is_named_for_it) || has_same_code_size(file, map)
               ? NULL
               : "the size of its code differs";
}

static bool take_map(const char *path, bool is_named_for_it, void *context)
{
    struct map_search *search = context;
    if (!is_named_for_it && !strings_contain(search->paths, path))
        return false;
    CLEANUP(image) struct image image = {0};
    CLEANUP(label_set) struct label_set map = {search->labels->arena};
    struct link_map_facts facts = {0};
    if (!succeeded(image_open(path, &image)) || image.format != &image_link_map)
        return false;
    const char *difference = succeeded(link_map_read(&image, &map, &facts))
                                 ? map_difference(search->file, &facts, &map, is_named_for_it)
                                 : "it is cut short or damaged";
    if (!difference && contradicts(&map, search->labels))
        return false;
    if (difference && is_named_for_it && !search->other_build) {
        search->other_build = must_strdup(path);
        search->difference = difference;
    }
    for (size_t i = 0; !difference && i < arrlenu(map.items); i++)
        arrput(search->labels->items, map.items[i]);
    return !difference;
}

static struct error *other_build_error(const char *other, const char *path, const char *difference)
{
    return error_hint(error_new("%s is not of this build of %s: %s", path_short(other),
                                path_name(path), difference),
                      "name the folder that has the PDB or the map of the same link");
}

static struct error *add_names(const char *path, const struct pe_file *file,
                               const struct symbol_search *symbols, struct label_set *labels,
                               struct pdb_facts *facts)
{
    struct windows_module module = {path, file->pdb_path, file->id, symbols};
    AUTO_FREE char *other_pdb = NULL;
    AUTO_FREE char *pdb_path = file->pdb_path ? windows_find_pdb(&module, &other_pdb) : NULL;
    if (pdb_path) {
        CLEANUP(image) struct image pdb = {0};
        TRY(image_open(pdb_path, &pdb));
        TRY(pdb_add_labels(&pdb, labels, facts));
    }
    // Even with a PDB: only these have the linker's names for static C++ functions.
    struct map_search maps = {file, labels, symbols->paths};
    windows_search(&module, ".map", take_map, &maps);
    AUTO_FREE char *other_map = maps.other_build;
    pe_file_add_symbols(file, arena_strdup(labels->arena, path_name(path)), labels);

    if (labels_have_names(labels))
        return NULL;
    if (other_pdb && !pdb_path) {
        AUTO_FREE char *difference = build_id_mismatch(other_pdb, &file->id);
        return other_build_error(other_pdb, path, difference);
    }
    return other_map ? other_build_error(other_map, path, maps.difference) : NULL;
}

static bool read_thunk(struct reader *code, uint16_t machine)
{
    if (machine != COFF_ARM64)
        return uint_at(*code, 0, 1) == X86_JUMP && read_bytes(code, X86_JUMP_BYTES);
    bool is_adrp_x16 = (uint_at(*code, 0, 4) & 0x9f00001f) == 0x90000010;
    bool is_add_x16 = (uint_at(*code, 4, 4) & 0xffc003ff) == 0x91000210;
    bool is_br_x16 = uint_at(*code, 8, 4) == 0xd61f0200;
    return is_adrp_x16 && is_add_x16 && is_br_x16 && read_bytes(code, ARM64_THUNK_BYTES);
}

// An incremental link opens .text with some padding and then a jump to each function. Functions
// that are nothing but a tail call look the same, but have no padding first, and have names.
static size_t count_thunks(const struct pe_file *file, const struct coff_section *text,
                           const struct binary *binary)
{
    struct reader code = pe_file_bytes(file, text->address);
    const uint8_t *start = code.at;
    uint64_t padding = file->machine == COFF_ARM64 ? 0 : X86_TRAP;
    size_t padding_size = file->machine == COFF_ARM64 ? 4 : 1;
    while (reader_left(&code) && uint_at(code, 0, padding_size) == padding)
        read_bytes(&code, padding_size);
    bool is_padded = code.at > start;
    size_t count = 0, named = 0;
    for (const uint8_t *at = code.at; read_thunk(&code, file->machine); at = code.at, count++)
        named += binary_function_at(binary, text->address + (uint64_t)(at - start)) != NULL;
    return is_padded || (binary->has_symbols && named <= 1) ? count : 0;
}

static struct error *refuse_thunks(const struct pe_file *file, const struct binary *binary)
{
    EACH (section, file->sections) {
        size_t count = text_equal(section->name, ".text") ? count_thunks(file, section, binary) : 0;
        if (count >= LEAST_THUNKS) {
            AUTO_FREE char *evidence =
                text_format("its code opens with a table of %s jumps", text_count(count).text);
            return coff_incremental_error(binary->path, evidence);
        }
    }
    return NULL;
}

// A function that has no size of its own reaches to the next, over the padding between them.
static void limit_at_padding(const struct pe_file *file, struct label_set *labels)
{
    labels_sort(labels);
    for (size_t i = 1; i < arrlenu(labels->items); i++) {
        uint64_t start = labels->items[i - 1].start, size = labels->items[i].start - start;
        struct reader code = part_of(pe_file_bytes(file, start), 0, size);
        while (!code.failed && size > 1 && code.at[size - 1] == X86_TRAP)
            size--;
        if (size)
            arrput(labels->limits, start + size);
    }
}

static struct error *load(const struct image *image, const struct load_request *request,
                          struct binary *binary)
{
    CLEANUP(pe_file) struct pe_file file = {0};
    TRY(pe_file_open(image, &file));
    binary->id = file.id;
    CLEANUP(label_set) struct label_set labels = {&binary->arena};
    coff_add_sections(file.sections, &labels);
    struct pdb_facts pdb = {0};
    TRY(add_names(image->path, &file, request->symbols, &labels, &pdb));
    if (!labels.items)
        pe_file_add_unwind_labels(&file, &labels);
    if (!labels.limits && file.machine != COFF_ARM64)
        limit_at_padding(&file, &labels);
    coff_labels_to_functions(&labels, file.machine == COFF_X86, binary);
    TRY(refuse_thunks(&file, binary));
    return pdb.is_incremental ? coff_incremental_error(image->path, "its PDB says so") : NULL;
}

static struct build_id build_id(const struct image *image, const char *slice)
{
    (void)slice;
    CLEANUP(pe_file) struct pe_file file = {0};
    return succeeded(pe_file_open(image, &file)) ? file.id : (struct build_id){0};
}

const struct image_format image_pe = {is_pe_file, build_id, load};
