// ranking.h: sorting numbered things by a key, with one result whatever qsort does with ties.
#pragma once

#include <stdint.h>

// Sorts an array of indexes into `keys`, lowest key first. Ties keep their order.
void sort_by_key(uint32_t *indexes, const double *keys);

// The array 0, 1, ... count - 1.
uint32_t *indexes_below(uint32_t count);
