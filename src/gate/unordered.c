#include "gate/unordered.h"

#include "base/array.h"
#include "order/footprint.h"
#include "symbols/demangle.h"

#include <string.h>

struct home {
    const struct function *function;
    bool has_moved;
    uint64_t near; // an address among the functions that stayed
    size_t rank;   // among those that are near one address
};

static int by_place(const void *left, const void *right)
{
    const struct home *a = left, *b = right;
    return COMPARE(a->near, b->near) ?: COMPARE(a->rank, b->rank) ?: COMPARE(a->function, b->function);
}

static int by_name(const void *left, const void *right)
{
    const struct home *const *a = left, *const *b = right;
    return strcmp((*a)->function->names[0], (*b)->function->names[0]) ?: COMPARE(*a, *b);
}

static uint64_t median_of_three(const uint64_t *values)
{
    return MAX(MIN(values[0], values[1]), MIN(MAX(values[0], values[1]), values[2]));
}

// A single neighbour would not do, as linkers gather the functions that are marked cold.
static void settle_by_neighbours(struct home *const *sequence)
{
    uint64_t neighbours[3] = {0};
    size_t seen = 0;
    EACH (next, sequence) {
        struct home *home = *next;
        home->rank = (size_t)(next - sequence);
        if (home->has_moved)
            home->near = median_of_three(neighbours);
        else if (!cold_parent_length(home->function->names[0]))
            neighbours[seen++ % COUNT_OF(neighbours)] = home->function->start;
    }
}

uint64_t *addresses_unordered(const struct binary *binary, const struct code_range *entries,
                              struct code_range moved)
{
    AUTO_ARRAY struct home *homes = NULL;
    EACH (function, binary->functions)
        arrput(homes, ((struct home){function, function->start - moved.start < moved.size,
                                     function->start}));
    AUTO_ARRAY struct home **sequence = NULL;
    EACH (home, homes)
        arrput(sequence, home);
    SORT(sequence, by_name);
    settle_by_neighbours(sequence);

    ARRAY_CLEAR(sequence);
    EACH (entry, entries) {
        const struct function *function = binary_function_at(binary, entry->start);
        if (function)
            arrput(sequence, &homes[function - binary->functions]);
    }
    settle_by_neighbours(sequence);

    SORT(homes, by_place);
    uint64_t *addresses = must_calloc(arrlenu(homes), sizeof *addresses), end = 0;
    EACH (home, homes) {
        addresses[home->function - binary->functions] = end;
        end += roundup(home->function->size, USUAL_ALIGNMENT);
    }
    return addresses;
}
