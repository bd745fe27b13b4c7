#include "import/names/spellings.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/name_index.h"

#include <string.h>
#include <xxhash.h>

enum {
    RUST_HASH_LENGTH = sizeof "::h0123456789abcdef" - 1
};

struct spelling {
    uint64_t hash;
    size_t function;
};

struct spellings {
    const struct binary *binary;
    struct name_index *linker_names;
    struct spelling *demangled; // array, by hash; made when first needed
};

// Demanglers disagree on blanks, and on whether to show the hash that ends a Rust name. Folded
// stacks have `[u8: 4]` for `[u8; 4]`.
static uint64_t hash_of(const char *name, size_t length)
{
    if (length > RUST_HASH_LENGTH && text_starts_with(name + length - RUST_HASH_LENGTH, "::h") &&
        strspn(name + length - 16, "0123456789abcdef") >= 16)
        length -= RUST_HASH_LENGTH;
    AUTO_FREE char *packed = must_realloc(NULL, length + 1);
    size_t size = 0;
    for (size_t i = 0; i < length; i++)
        if (name[i] != ' ')
            packed[size++] = (char)(name[i] == ';' ? ':' : name[i]);
    return XXH3_64bits(packed, size);
}

static void add_spelling(struct spellings *spellings, size_t function, char *spelt)
{
    arrput(spellings->demangled, ((struct spelling){hash_of(spelt, strlen(spelt)), function}));
    free(spelt);
}

static int by_hash(const void *left, const void *right)
{
    const struct spelling *a = left, *b = right;
    return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->function, b->function);
}

static void demangle_all(struct spellings *spellings)
{
    const struct function *functions = spellings->binary->functions;
    for (size_t i = 0; i < arrlenu(functions); i++) {
        for (uint32_t n = 0; n < functions[i].name_count; n++) {
            const char *name = functions[i].names[n];
            add_spelling(spellings, i, demangle(name));
            if (!cold_parent_length(name))
                add_spelling(spellings, i, demangle_without_parameters(name));
        }
    }
    SORT(spellings->demangled, by_hash);
}

static void find_demangled(const struct spellings *spellings, uint64_t hash, size_t **found)
{
    const struct spelling *all = spellings->demangled;
    for (size_t at = LOWER_BOUND(i, arrlenu(all), all[i].hash < hash);
         at < arrlenu(all) && all[at].hash == hash; at++)
        if (!*found || arrlast(*found) != all[at].function)
            arrput(*found, all[at].function);
}

struct spellings *spellings_new(const struct binary *binary)
{
    struct spellings *spellings = must_calloc(1, sizeof *spellings);
    *spellings = (struct spellings){binary, name_index_new(binary)};
    return spellings;
}

void spellings_free(struct spellings *spellings)
{
    if (!spellings)
        return;
    name_index_free(spellings->linker_names);
    arrfree(spellings->demangled);
    free(spellings);
}

void spellings_find(struct spellings *spellings, const char *name, size_t **found)
{
    name_index_find(spellings->linker_names, name, found);
    if (*found || text_starts_with(name, "_Z"))
        return;
    if (!spellings->demangled)
        demangle_all(spellings);
    find_demangled(spellings, hash_of(name, strlen(name)), found);
    if (!*found)
        find_demangled(spellings, hash_of(name, length_before_parameters(name)), found);
    if (!*found && spellings->binary->platform == PLATFORM_WINDOWS && *name != '?') {
        int length = (int)(text_ends_with(name, "operator()") ? strlen(name)
                                                              : length_before_parameters(name));
        AUTO_FREE char *as_in_pdb = text_format("%.*s" SOURCE_NAME_ENDING, length, name);
        name_index_find(spellings->linker_names, as_in_pdb, found);
    }
}
