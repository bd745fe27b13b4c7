#include "base/hash_index.h"

#include <string.h>
#include <xxhash.h>

enum {
    LEAST_SLOTS = 64
};

static const void *item_at(struct keyed_items array, size_t position)
{
    return (const char *)array.items + position * array.item_size;
}

// The one that holds this key, or else the empty one where it belongs.
static uint32_t *slot_for(const struct hash_index *index, struct keyed_items array, const void *key)
{
    for (size_t at = XXH3_64bits(key, array.key_size);; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot || memcmp(item_at(array, *slot - 1), key, array.key_size) == 0)
            return slot;
    }
}

void hash_index_reserve(struct hash_index *index, struct keyed_items array, size_t count)
{
    if (index->slot_count > 2 * count)
        return;
    index->slot_count = MAX(index->slot_count, LEAST_SLOTS);
    while (index->slot_count <= 2 * count)
        index->slot_count *= 2;
    free(index->slots);
    index->slots = must_calloc(index->slot_count, sizeof *index->slots);
    for (uint32_t i = 0; i < array.count; i++)
        *slot_for(index, array, item_at(array, i)) = i + 1;
}

uint32_t hash_index_claim(struct hash_index *index, struct keyed_items array, const void *key)
{
    hash_index_reserve(index, array, array.count + 1);
    uint32_t *slot = slot_for(index, array, key);
    if (!*slot)
        *slot = (uint32_t)array.count + 1;
    return *slot - 1;
}

bool hash_index_have(const struct hash_index *index, struct keyed_items array, const void *key)
{
    return index->slots && *slot_for(index, array, key);
}

void hash_index_cleanup(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}
