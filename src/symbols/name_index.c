#include "symbols/name_index.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/macho/apple_names.h"
#include "symbols/pe/msvc_names.h"

#include <string.h>

#define NO_ENTRY SIZE_MAX

struct entry {
    size_t function, next; // entries of one key form a list
};

struct name_index {
    const struct binary *binary;
    struct name_map *first_entry[NAME_MISSING]; // each is built when first needed
    struct name_map *first_by_source[2]; // likewise: without templates' arguments, and with them
    struct entry *entries;
    struct arena keys;
    int64_t other_spelling_lead; // of names found only in their other spelling over the reverse
};

static void link_entry(struct name_index *index, struct name_map **firsts, const char *key,
                       size_t function)
{
    size_t first = shget(*firsts, key);
    if (first != NO_ENTRY && index->entries[first].function == function)
        return;
    shput(*firsts, key, arrlenu(index->entries));
    arrput(index->entries, ((struct entry){function, first}));
}

static void add_entry(struct name_index *index, enum name_match match, const char *name,
                      size_t function)
{
    if (match != NAME_EXACT) {
        AUTO_FREE char *key = name_key(name, match);
        name = text_equal(key, name) ? name : arena_strdup(&index->keys, key);
    }
    link_entry(index, &index->first_entry[match], name, function);
}

static void add_function(struct name_index *index, enum name_match match, size_t at)
{
    const struct function *function = &index->binary->functions[at];
    for (uint32_t i = 0; i < function->name_count; i++)
        add_entry(index, match, function->names[i], at);
}

static size_t first_entry(struct name_index *index, enum name_match match, const char *key)
{
    if (!index->first_entry[match]) {
        shdefault(index->first_entry[match], NO_ENTRY);
        for (size_t i = arrlenu(index->binary->functions); i-- > 0;)
            add_function(index, match, i);
    }
    return shget(index->first_entry[match], key);
}

struct name_index *name_index_new(const struct binary *binary)
{
    struct name_index *index = must_calloc(1, sizeof *index);
    index->binary = binary;
    return index;
}

void name_index_free(struct name_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < COUNT_OF(index->first_entry); i++)
        shfree(index->first_entry[i]);
    for (size_t i = 0; i < COUNT_OF(index->first_by_source); i++)
        shfree(index->first_by_source[i]);
    arrfree(index->entries);
    arena_cleanup(&index->keys);
    free(index);
}

// How the binary would have the name if it came from another kind of tool, or NULL.
static char *other_spelling(const struct binary *binary, const char *name)
{
    if (binary->platform == PLATFORM_APPLE)
        return text_format("_%s", name);
    return binary->is_x86_windows && *name == '_' ? must_strdup(name + 1) : NULL;
}

static size_t entry_named(struct name_index *index, enum name_match match, const char *name)
{
    AUTO_FREE char *key = name ? name_key(name, match) : NULL;
    return key ? first_entry(index, match, key) : NO_ENTRY;
}

// With both f and _f in the source, "_f" can mean either. The names before it tell which.
static size_t entry_in_either_spelling(struct name_index *index, enum name_match match,
                                       const char *name)
{
    AUTO_FREE char *other = other_spelling(index->binary, name);
    size_t as_is = entry_named(index, match, name), respelled = entry_named(index, match, other);
    index->other_spelling_lead += (as_is == NO_ENTRY) - (respelled == NO_ENTRY);
    bool is_respelled =
        respelled != NO_ENTRY && (as_is == NO_ENTRY || index->other_spelling_lead > 0);
    return is_respelled ? respelled : as_is;
}

// A static of the object that the line names, or failing that all the functions.
static void collect(const struct name_index *index, size_t first, const struct apple_line *line,
                    size_t **found)
{
    for (size_t at = first; line->object_length && at != NO_ENTRY; at = index->entries[at].next)
        if (apple_line_names_object(line,
                                    index->binary->functions[index->entries[at].function].source))
            arrput(*found, index->entries[at].function);
    for (size_t at = *found ? NO_ENTRY : first; at != NO_ENTRY; at = index->entries[at].next)
        arrput(*found, index->entries[at].function);
}

static char *source_key(const char *name, bool keeps_arguments)
{
    AUTO_FREE char *plain = demangle_without_parameters(name);
    return msvc_name_key(plain, keeps_arguments);
}

static size_t first_by_source(struct name_index *index, const char *name, bool keeps_arguments)
{
    struct name_map **firsts = &index->first_by_source[keeps_arguments];
    const struct function *functions = index->binary->functions;
    if (!*firsts) {
        shdefault(*firsts, NO_ENTRY);
        for (size_t at = arrlenu(functions); at-- > 0;) {
            for (uint32_t i = 0; i < functions[at].name_count; i++) {
                AUTO_FREE char *key = source_key(functions[at].names[i], keeps_arguments);
                link_entry(index, firsts, arena_strdup(&index->keys, key), at);
            }
        }
    }
    AUTO_FREE char *key = source_key(name, keeps_arguments);
    return shget(*firsts, key);
}

// A PDB has no decorated name for a static, and profilers show none. Two decorated names that
// differ are of different functions.
static void find_by_source(struct name_index *index, const char *name, size_t **found)
{
    for (int keeps_arguments = 1; keeps_arguments >= 0 && !*found; keeps_arguments--) {
        for (size_t at = first_by_source(index, name, keeps_arguments); at != NO_ENTRY;
             at = index->entries[at].next) {
            const char *own = index->binary->functions[index->entries[at].function].names[0];
            if (*name != '?' || text_ends_with(own, SOURCE_NAME_ENDING))
                arrput(*found, index->entries[at].function);
        }
    }
}

void name_index_namesakes(struct name_index *index, const char *name, size_t **found)
{
    arrfree(*found);
    collect(index, entry_named(index, NAME_RENUMBERED, name), &(struct apple_line){0}, found);
}

enum name_match name_index_find(struct name_index *index, const char *name, size_t **found)
{
    arrfree(*found);
    name += *name == '\1'; // LLVM's mark for a name that is final
    struct apple_line line = apple_line_split(name);
    for (enum name_match match = NAME_EXACT; match < NAME_MISSING; match++) {
        collect(index, entry_in_either_spelling(index, match, line.symbol), &line, found);
        if (*found)
            return match;
    }
    if (index->binary->platform == PLATFORM_WINDOWS &&
        (*name == '?' || text_ends_with(name, SOURCE_NAME_ENDING)))
        find_by_source(index, name, found);
    return *found ? NAME_EXACT : NAME_MISSING;
}
