#include "order/ranking.h"

#include "base/array.h"

struct ranked {
    double key;
    uint32_t place, index;
};

static int by_key_then_place(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->place, b->place);
}

void sort_by_key(uint32_t *indexes, const double *keys)
{
    AUTO_ARRAY struct ranked *ranked = NULL;
    for (uint32_t i = 0; i < arrlenu(indexes); i++)
        arrput(ranked, ((struct ranked){keys[indexes[i]], i, indexes[i]}));
    SORT(ranked, by_key_then_place);
    for (size_t i = 0; i < arrlenu(indexes); i++)
        indexes[i] = ranked[i].index;
}

uint32_t *indexes_below(uint32_t count)
{
    uint32_t *indexes = NULL;
    for (uint32_t i = 0; i < count; i++)
        arrput(indexes, i);
    return indexes;
}
