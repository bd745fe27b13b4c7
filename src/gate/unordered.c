#include "gate/unordered.h"

#include "base/array.h"
#include "order/footprint.h"
#include "symbols/demangle.h"

#include <string.h>
#include <xxhash.h>

struct home {
    size_t function;
    uint64_t near; // an address among the functions that stayed
    size_t entry;  // of the unwind tables, from 1; it orders those that are near one address
};

static int by_place(const void *left, const void *right)
{
    const struct home *a = left, *b = right;
    return COMPARE(a->near, b->near)
               ?: COMPARE(a->entry, b->entry) ?: COMPARE(a->function, b->function);
}

static bool has_moved(const struct function *function, struct code_range moved)
{
    return function->start - moved.start < moved.size;
}

// The same in every build, so that the estimate does not wander from one to the next.
static uint64_t place_at_random(const struct binary *binary, const struct function *function)
{
    uint64_t first = binary->functions->start, last = arrlast(binary->functions).start;
    const char *name = function->name_count ? function->names[0] : "";
    return first + XXH3_64bits(name, strlen(name)) % (last - first ?: 1);
}

static uint64_t median_of_three(const uint64_t *values)
{
    return MAX(MIN(values[0], values[1]), MIN(MAX(values[0], values[1]), values[2]));
}

// A single neighbour would not do, as linkers gather the functions that are marked cold.
static void follow_entries(const struct binary *binary, const struct elf_file *file,
                           struct code_range moved, struct home *homes)
{
    AUTO_ARRAY struct code_range *entries = unwind_ranges_as_stored(file);
    uint64_t neighbours[3] = {0};
    size_t seen = 0;
    EACH (entry, entries) {
        const struct function *function = binary_function_at(binary, entry->start);
        if (!function)
            continue;
        struct home *home = &homes[function - binary->functions];
        home->entry = (size_t)(entry - entries) + 1;
        if (has_moved(function, moved))
            home->near = median_of_three(neighbours);
        else if (!function->name_count || !cold_parent_length(function->names[0]))
            neighbours[seen++ % COUNT_OF(neighbours)] = function->start;
    }
}

uint64_t *addresses_unordered(const struct binary *binary, const struct elf_file *file,
                              struct code_range moved)
{
    AUTO_ARRAY struct home *homes = NULL;
    EACH (function, binary->functions) {
        uint64_t near =
            has_moved(function, moved) ? place_at_random(binary, function) : function->start;
        arrput(homes, ((struct home){(size_t)(function - binary->functions), near}));
    }
    if (file && homes)
        follow_entries(binary, file, moved, homes);
    SORT(homes, by_place);

    uint64_t *addresses = must_calloc(arrlenu(homes), sizeof *addresses), end = 0;
    EACH (home, homes) {
        addresses[home->function] = end;
        end += roundup(binary->functions[home->function].size, USUAL_ALIGNMENT);
    }
    return addresses;
}
