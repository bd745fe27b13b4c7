// hash_index.h: finds the items of a large array by their leading bytes.
//
// It is a bare table of positions, and takes a fraction of a general map's time and memory.
#pragma once

#include "base/array.h"

#include <stdint.h>

// A zeroed struct is the index of an empty array.
struct hash_index {
    uint32_t *slots;   // a position plus 1, or 0
    size_t slot_count; // a power of 2
};

struct keyed_items {
    const void *items;
    size_t count, item_size, key_size; // a key must have no padding
};
#define KEYED(array, key_size)                           \
    (struct keyed_items)                                 \
    {                                                    \
        array, arrlenu(array), sizeof *(array), key_size \
    }

// Makes room for a total of `count`, to save growing by steps.
void hash_index_reserve(struct hash_index *index, struct keyed_items array, size_t count);
// Where the item with that key is. For a new key that is the end, and the caller appends the item.
uint32_t hash_index_claim(struct hash_index *index, struct keyed_items array, const void *key);
bool hash_index_have(const struct hash_index *index, struct keyed_items array, const void *key);
void hash_index_cleanup(struct hash_index *index);
