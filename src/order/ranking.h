// ranking.h: sorting numbered things by a key, with one result whatever qsort does with ties.
#pragma once

#include <stdint.h>
#include <string.h>

// Sorts an array of indexes into `keys`, lowest key first. Ties keep their order.
void sort_by_key(uint32_t *indexes, const double *keys);

// The array 0, 1, ... count - 1.
uint32_t *indexes_below(uint32_t count);

enum {
    MAGNITUDES = 1 << 12
};

// For sorting millions into buckets: rises with a positive value, in steps of about 4%. Such floats
// rank as their bits do.
static inline uint32_t magnitude_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 19;
}
