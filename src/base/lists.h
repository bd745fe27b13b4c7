// lists.h: many lists of numbers in one block, such as the edges of a graph by node.
#pragma once

#include "base/array.h"

#include <stdint.h>

// A zeroed struct has no lists.
struct lists {
    uint32_t *bounds; // array: list n has the items from bounds[n] up to bounds[n + 1]
    uint32_t *items;  // array
};

// Visits a pointer to each item of one list.
#define EACH_IN(item, lists, n)                                      \
    for (const uint32_t *item = (lists)->items + (lists)->bounds[n]; \
         item < (lists)->items + (lists)->bounds[(n) + 1]; item++)

static inline uint32_t lists_count(const struct lists *lists)
{
    return lists->bounds ? (uint32_t)arrlen(lists->bounds) - 1 : 0;
}

static inline uint32_t lists_length(const struct lists *lists, uint32_t n)
{
    return lists->bounds[n + 1] - lists->bounds[n];
}

// Starts a new list, to which lists_add() then appends.
void lists_open(struct lists *lists);
void lists_add(struct lists *lists, uint32_t item);

// `count` lists, of which list i names those of `lists` that hold i, in order.
struct lists lists_inverted(const struct lists *lists, uint32_t count);
// `count` lists, of which list i has the indexes of an array's items whose `field` is i, in order.
#define LISTS_BY(array, field, count)              \
    ({                                             \
        CLEANUP(lists) struct lists keys_ = {0};   \
        EACH (item_, array) {                      \
            lists_open(&keys_);                    \
            lists_add(&keys_, item_->field);       \
        }                                          \
        lists_inverted(&keys_, (uint32_t)(count)); \
    })
void lists_cleanup(struct lists *lists);
