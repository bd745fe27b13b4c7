#include "cli/guess.h"

#include "base/array.h"

#include <string.h>

enum {
    MOST_EDITS = 2
};

// Letters added, dropped, changed or swapped. Anything past `limit` counts as one more than that.
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
    while (*a && *a == *b)
        a++, b++;
    if (!*a || !*b)
        return MIN(strlen(a) + strlen(b), limit + 1);
    if (limit == 0)
        return 1;
    size_t skipped = a[0] == b[1] && a[1] == b[0] ? 2 : 1;
    size_t changed = edit_distance(a + skipped, b + skipped, limit - 1);
    size_t added = edit_distance(a + 1, b, limit - 1), dropped = edit_distance(a, b + 1, limit - 1);
    return 1 + MIN(changed, MIN(added, dropped));
}

void guess_consider(struct guess *guess, const char *known)
{
    size_t limit = MIN(MOST_EDITS, strlen(known) / 3);
    size_t distance = edit_distance(guess->typed, known, limit);
    if (distance <= limit && (!guess->best || distance < guess->distance))
        *guess = (struct guess){guess->typed, known, distance};
}
