#include "gate/pinned.h"

#include "base/array.h"

struct code_range ordered_part(const struct order_check *check)
{
    const struct function *first = NULL, *last = NULL;
    size_t stuck = 0;
    EACH (listed, check->listed) {
        if (stuck < arrlenu(check->stuck) && check->stuck[stuck] == *listed) {
            stuck++;
            continue;
        }
        first = first ?: *listed;
        last = *listed;
    }
    return first ? (struct code_range){first->start, last->start + last->size - first->start}
                 : (struct code_range){0};
}

static void add_all(const struct function ***pinned, const struct function *const *functions)
{
    EACH (function, functions)
        arrput(*pinned, *function);
}

// Without its object, the sign of a shared section is that the function has come along with others:
// it lies in the ordered part, or within a window of it.
static void add_unseen(const struct function ***pinned, const struct order_check *check,
                       const struct blame *blame)
{
    struct code_range part = ordered_part(check);
    bool leaves_no_sign = !blame->moves_any_section || blame->has_gcc_lto;
    EACH (function, blame->unseen)
        if (leaves_no_sign ||
            (*function)->start + WINDOW_BYTES - part.start < part.size + 2 * WINDOW_BYTES)
            arrput(*pinned, *function);
}

const struct function **pinned_functions(const struct order_check *check, const struct blame *blame,
                                         bool predates)
{
    const struct function **pinned = NULL;
    add_all(&pinned, blame->held);
    if (blame->causes[CAUSE_WILD].functions)
        add_all(&pinned, check->stuck);
    if (predates)
        return pinned;
    if (blame->causes[CAUSE_LARGE_MODEL].functions ||
        blame->causes[CAUSE_OUTPUT_SECTIONS].functions)
        add_all(&pinned, check->stuck);
    add_unseen(&pinned, check, blame);
    add_all(&pinned, check->left_out);
    return pinned;
}

size_t count_free_to_move(const struct order_check *check, const struct function *const *pinned)
{
    AUTO_ARRAY uint64_t *starts = NULL;
    EACH (function, pinned)
        arrput(starts, (*function)->start);
    SORT(starts, compare_uint64);
    size_t count = 0;
    EACH (function, check->stuck) {
        size_t at = LOWER_BOUND(i, arrlenu(starts), starts[i] < (*function)->start);
        count += at == arrlenu(starts) || starts[at] != (*function)->start;
    }
    return count;
}
