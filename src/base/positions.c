#include "base/positions.h"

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
static uint32_t *slot_for(const struct positions *positions, struct keyed_items array,
                          const void *key)
{
    for (size_t at = XXH3_64bits(key, array.key_size);; at++) {
        uint32_t *slot = &positions->slots[at & (positions->slot_count - 1)];
        if (!*slot || memcmp(item_at(array, *slot - 1), key, array.key_size) == 0)
            return slot;
    }
}

void positions_reserve(struct positions *positions, struct keyed_items array, size_t count)
{
    if (positions->slot_count > 2 * count)
        return;
    positions->slot_count = MAX(positions->slot_count, LEAST_SLOTS);
    while (positions->slot_count <= 2 * count)
        positions->slot_count *= 2;
    free(positions->slots);
    positions->slots = must_calloc(positions->slot_count, sizeof *positions->slots);
    for (uint32_t i = 0; i < array.count; i++)
        *slot_for(positions, array, item_at(array, i)) = i + 1;
}

uint32_t positions_claim(struct positions *positions, struct keyed_items array, const void *key)
{
    positions_reserve(positions, array, array.count + 1);
    uint32_t *slot = slot_for(positions, array, key);
    if (!*slot)
        *slot = (uint32_t)array.count + 1;
    return *slot - 1;
}

bool positions_have(const struct positions *positions, struct keyed_items array, const void *key)
{
    return positions->slots && *slot_for(positions, array, key);
}

void positions_cleanup(struct positions *positions)
{
    free(positions->slots);
    *positions = (struct positions){0};
}
