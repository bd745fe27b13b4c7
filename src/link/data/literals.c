#include "link/data/literals.h"

#include <string.h>
#include <xxhash.h>

struct literal {
    const char *text;
    uint32_t length;
    uint32_t section; // the first to have it
    bool is_aligned;
};

struct literal_index {
    uint64_t key; // a hash
    uint32_t value;
};

struct literal_use {
    uint32_t section, literal;
};

void literals_cleanup(struct literals *literals)
{
    arrfree(literals->items);
    hmfree(literals->seen);
    arrfree(literals->uses);
    arrfree(literals->ties);
    arena_cleanup(&literals->texts);
}

uint32_t literals_group(struct literals *literals, uint32_t section)
{
    uint32_t *ties = literals->ties;
    while (section < arrlenu(ties) && ties[section] != section)
        section = ties[section] = ties[ties[section]];
    return section;
}

// Strings of another alignment are merged apart.
void literals_add(struct literals *literals, uint32_t section, const char *bytes, size_t size,
                  uint64_t alignment)
{
    for (uint32_t next = (uint32_t)arrlen(literals->ties); next <= section; next++)
        arrput(literals->ties, next);
    for (size_t at = 0, length; at < size; at = roundup(at + length + 1, alignment)) {
        length = strnlen(bytes + at, size - at);
        uint64_t hash = XXH3_64bits_withSeed(bytes + at, length, alignment);
        if (hmgeti(literals->seen, hash) < 0) {
            hmput(literals->seen, hash, (uint32_t)arrlen(literals->items));
            arrput(literals->items,
                   ((struct literal){arena_strndup(&literals->texts, bytes + at, length),
                                     (uint32_t)length, section, alignment > 1}));
        }
        uint32_t literal = hmget(literals->seen, hash);
        arrput(literals->uses, ((struct literal_use){section, literal}));
        uint32_t group = literals_group(literals, literals->items[literal].section);
        literals->ties[literals_group(literals, section)] = group;
    }
}

static uint32_t common_end(const struct literal *a, const struct literal *b)
{
    uint32_t count = 0;
    while (count < MIN(a->length, b->length) &&
           a->text[a->length - 1 - count] == b->text[b->length - 1 - count])
        count++;
    return count;
}

static int from_the_end(const void *left, const void *right)
{
    const struct literal *a = *(const struct literal *const *)left;
    const struct literal *b = *(const struct literal *const *)right;
    uint32_t same = common_end(a, b);
    return same == MIN(a->length, b->length) ? COMPARE(a->length, b->length)
                                             : COMPARE((uint8_t)a->text[a->length - 1 - same],
                                                       (uint8_t)b->text[b->length - 1 - same]);
}

// Sorted by their ends, each string goes into the next, if it is the end of that.
static void pass_on_to_longer(const struct literals *literals, bool *is_needed)
{
    AUTO_ARRAY const struct literal **sorted = NULL;
    EACH (literal, literals->items)
        if (!literal->is_aligned)
            arrput(sorted, literal);
    SORT(sorted, from_the_end);
    for (size_t i = 1; i < arrlenu(sorted); i++) {
        bool *shorter = &is_needed[sorted[i - 1] - literals->items];
        if (*shorter && common_end(sorted[i - 1], sorted[i]) == sorted[i - 1]->length) {
            *shorter = false;
            is_needed[sorted[i] - literals->items] = true;
        }
    }
}

// Which is the first depends on the order in which the link takes members from archives.
uint32_t *literals_homes(const struct literals *literals, const bool *is_used)
{
    AUTO_FREE bool *is_needed = must_calloc(arrlenu(literals->items), sizeof *is_needed);
    EACH (use, literals->uses)
        is_needed[use->literal] |= is_used[use->section];
    pass_on_to_longer(literals, is_needed);
    uint32_t *homes = NULL;
    EACH (use, literals->uses)
        if (is_needed[use->literal] && (!homes || arrlast(homes) != use->section))
            arrput(homes, use->section);
    return homes;
}
