#include "base/lists.h"

void lists_open(struct lists *lists)
{
    if (!lists->bounds) {
        arrput(lists->bounds, 0);
        arrsetcap(lists->items, 1); // so that EACH_IN never adds to NULL
    }
    arrput(lists->bounds, (uint32_t)arrlen(lists->items));
}

void lists_add(struct lists *lists, uint32_t item)
{
    arrput(lists->items, item);
    arrlast(lists->bounds)++;
}

struct lists lists_inverted(const struct lists *lists, uint32_t count)
{
    struct lists inverse = {0};
    for (uint32_t i = 0; i < count; i++)
        lists_open(&inverse);
    arrsetlen(inverse.items, arrlenu(lists->items));

    // Each bound first marks the end of its list, and walks back to the start as that fills.
    EACH (item, lists->items)
        inverse.bounds[*item]++;
    for (uint32_t i = 0; i < count; i++)
        inverse.bounds[i + 1] += inverse.bounds[i];
    for (uint32_t n = lists_count(lists); n-- > 0;)
        EACH_IN (item, lists, n)
            inverse.items[--inverse.bounds[*item]] = n;
    return inverse;
}

void lists_cleanup(struct lists *lists)
{
    arrfree(lists->bounds);
    arrfree(lists->items);
}
