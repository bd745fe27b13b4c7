#include "analyze/functions/pairing.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/name_index.h"

#include <xxhash.h>

enum likeness {
    BY_ADDRESS,
    BY_NAME_SOURCE_AND_SIZE,
    BY_NAME_AND_SOURCE,
    BY_ANY_NAME,
    BY_STABLE_NAME,
    BY_DEMANGLED_NAME, // as other tools' profiles have them
    LIKENESSES,
};

enum {
    MOST_LOOKED_AT = 64 // namesakes, for one function
};

struct side {
    const struct profile *profile;
    uint64_t
        *module_keys; // array: a hash of its file name, or 0 if the other side has no such file
    uint32_t *partners;
};

static uint64_t hash_of(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static struct side side_of(const struct profile *profile, const struct profile *other)
{
    AUTO_MAP struct name_map *names = NULL;
    EACH (module, other->modules)
        name_map_add(&names, path_name(module->path));
    struct side side = {profile, NULL, must_calloc(arrlenu(profile->functions), sizeof(uint32_t))};
    memset(side.partners, 0xff, arrlenu(profile->functions) * sizeof *side.partners);
    EACH (module, profile->modules) {
        const char *name = path_name(module->path);
        uint64_t key = shgeti(names, name) < 0 ? 0 : hash_of(name, 0);
        arrput(side.module_keys, key);
    }
    return side;
}

static void side_cleanup(struct side *side)
{
    arrfree(side->module_keys);
    free(side->partners);
}

// 0 if the function has no such key, or no nth one.
static uint64_t key_of(const struct side *side, uint32_t index, enum likeness likeness,
                       uint32_t nth)
{
    const struct profile_function *function = &side->profile->functions[index];
    const struct profile_module *module = &side->profile->modules[function->module];
    const struct function *symbol = &function->symbol;
    uint64_t seed = side->module_keys[function->module];
    if (likeness == BY_ADDRESS) {
        bool is_known = symbol->size && *module->id.text && !module->builds_differ;
        return !nth && (is_known || !symbol->name_count)
                   ? hash_of(symbol->name_count ? symbol->names[0] : "",
                             hash_of(module->id.text, symbol->start))
                   : 0;
    }
    if (nth >= (likeness == BY_ANY_NAME ? symbol->name_count : MIN(symbol->name_count, 1)))
        return 0;
    const char *name = symbol->names[nth];
    if (likeness <= BY_NAME_AND_SOURCE)
        seed = hash_of(symbol->source ?: "",
                       seed + (likeness == BY_NAME_SOURCE_AND_SIZE ? symbol->size : 0));
    AUTO_FREE char *looser = likeness == BY_STABLE_NAME      ? name_key(name, NAME_RENUMBERED)
                             : likeness == BY_DEMANGLED_NAME ? demangle(name)
                                                             : NULL;
    return hash_of(looser ?: name, seed);
}

// A destructor's variants demangle alike, and are not the same.
static bool may_be_same(const struct function *a, const struct function *b, enum likeness likeness)
{
    if (likeness == BY_DEMANGLED_NAME && a->size && b->size)
        return false;
    return !a->source || !b->source || text_equal(a->source, b->source);
}

struct candidate {
    uint64_t key;
    uint32_t function;
};

static int by_key(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->function, b->function);
}

static struct candidate *unpaired_of(const struct side *side, enum likeness likeness)
{
    struct candidate *found = NULL;
    for (uint32_t i = 0; i < arrlenu(side->profile->functions); i++)
        for (uint64_t nth = 0, key;
             side->partners[i] == NO_FUNCTION && (key = key_of(side, i, likeness, nth)); nth++)
            arrput(found, ((struct candidate){key, i}));
    SORT(found, by_key);
    return found;
}

static void pair_by(struct side *now, struct side *old, enum likeness likeness)
{
    AUTO_ARRAY struct candidate *news = unpaired_of(now, likeness);
    AUTO_ARRAY struct candidate *olds = unpaired_of(old, likeness);
    size_t first = 0;
    EACH (mine, news) {
        while (first < arrlenu(olds) &&
               (olds[first].key < mine->key || old->partners[olds[first].function] != NO_FUNCTION))
            first++;
        for (size_t at = first;
             at < MIN(arrlenu(olds), first + MOST_LOOKED_AT) && olds[at].key == mine->key &&
             now->partners[mine->function] == NO_FUNCTION;
             at++) {
            uint32_t other = olds[at].function;
            if (old->partners[other] == NO_FUNCTION &&
                may_be_same(&now->profile->functions[mine->function].symbol,
                            &old->profile->functions[other].symbol, likeness)) {
                now->partners[mine->function] = other;
                old->partners[other] = mine->function;
            }
        }
    }
}

uint32_t *functions_pair(const struct profile *profile, const struct profile *baseline)
{
    CLEANUP(side) struct side now = side_of(profile, baseline);
    CLEANUP(side) struct side old = side_of(baseline, profile);
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        pair_by(&now, &old, likeness);
    return TAKE(now.partners);
}
