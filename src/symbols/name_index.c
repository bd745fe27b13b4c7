#include "symbols/name_index.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <string.h>

#define NO_ENTRY SIZE_MAX

struct entry {
    size_t function, next; // entries of one key form a list
};

struct name_index {
    const struct binary *binary;
    struct name_map *first_entry[NAME_MISSING]; // each is built when first needed
    struct entry *entries;
    struct arena keys;
};

// Legacy Rust names end in "17h", sixteen hex digits and "E". Returns that ending, or NULL.
static const char *rust_hash(const char *name)
{
    for (const char *at = name; text_starts_with(name, "_ZN") && (at = strstr(at, "17h")); at++)
        if (strspn(at + 3, "0123456789abcdef") == 16 && at[19] == 'E')
            return at;
    return NULL;
}

// The part before any suffix, less its hashes. `suffixes` gets the rest.
static char *stable_stem(const char *name, const char **suffixes)
{
    const char *hash = rust_hash(name); // such names have dots of their own
    *suffixes = hash ? hash + 20 : strchrnul(name + (*name == '.'), '.');
    AUTO_FREE char *stem = must_strndup(name, (size_t)((hash ? hash : *suffixes) - name));
    // Rust's newer scheme has a hash for each crate it mentions; demangling drops them.
    return text_starts_with(stem, "_R") ? demangle(stem) : TAKE(stem);
}

static bool suffix_counts(const char *word, enum name_match match)
{
    if (match == NAME_RECLONED) // a cold part is never a stand-in for the function itself
        return text_equal(word, "cold");
    bool is_number = word[strspn(word, "0123456789ABCDEF")] == '\0';
    return !is_number && !TEXT_IS_ANY(word, "llvm", "__uniq", "lto_priv");
}

char *name_key(const char *name, enum name_match match)
{
    if (match == NAME_EXACT)
        return must_strdup(name);
    const char *suffixes;
    char *key = stable_stem(name, &suffixes);
    AUTO_FREE char *words = must_strdup(suffixes);
    char *end = NULL;
    for (char *rest = words, *word; (word = strsep(&rest, "."));) {
        if (!suffix_counts(word, match))
            continue;
        if (!end) {
            key = must_realloc(key, strlen(key) + strlen(suffixes) + 2);
            end = key + strlen(key);
        }
        end = stpcpy(stpcpy(end, "."), word);
    }
    return key;
}

static void add_entry(struct name_index *index, enum name_match match, const char *name,
                      size_t function)
{
    if (match != NAME_EXACT) {
        AUTO_FREE char *key = name_key(name, match);
        name = text_equal(key, name) ? name : arena_strdup(&index->keys, key);
    }
    size_t first = shget(index->first_entry[match], name);
    if (first != NO_ENTRY && index->entries[first].function == function)
        return;
    shput(index->first_entry[match], name, arrlenu(index->entries));
    arrput(index->entries, ((struct entry){function, first}));
}

static size_t first_entry(struct name_index *index, enum name_match match, const char *key)
{
    if (!index->first_entry[match]) {
        shdefault(index->first_entry[match], NO_ENTRY);
        const struct function *functions = index->binary->functions;
        for (size_t i = arrlenu(functions); i-- > 0;)
            for (uint32_t n = 0; n < functions[i].name_count; n++)
                add_entry(index, match, functions[i].names[n], i);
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
    arrfree(index->entries);
    arena_cleanup(&index->keys);
    free(index);
}

enum name_match name_index_find(struct name_index *index, const char *name, size_t **found)
{
    arrfree(*found);
    for (enum name_match match = NAME_EXACT; match < NAME_MISSING; match++) {
        AUTO_FREE char *key = name_key(name, match);
        for (size_t at = first_entry(index, match, key); at != NO_ENTRY;
             at = index->entries[at].next)
            arrput(*found, index->entries[at].function);
        if (*found)
            return match;
    }
    return NAME_MISSING;
}
