#include "plan/spelling.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/check/check.h"
#include "link/kept_link.h"
#include "plan/names.h"
#include "symbols/name_key.h"

static const double least_percent_followed = 90;
static const double most_share_of_twins = 0.02; // of the code that ran

static bool are_alike(const char *name, const char *other)
{
    AUTO_FREE char *key = name_key(name, NAME_RECLONED);
    AUTO_FREE char *other_key = name_key(other, NAME_RECLONED);
    return text_equal(key, other_key);
}

struct line_of_function {
    size_t line; // in the order
    const struct function *function;
};

// Of twins, the old lines get them in turn. `lines` has the place of each name in the order.
static struct line_of_function first_free_line(const struct planned_module *planned,
                                               struct name_map *lines, const char *old,
                                               const size_t *found)
{
    struct line_of_function first = {SIZE_MAX};
    EACH (at, found) {
        const struct function *function = &planned->binary->functions[*at];
        for (uint32_t i = 0; i < function->name_count; i++) {
            size_t line = shget(lines, function->names[i]);
            if (line < first.line && planned->old_spellings[line] == planned->order.names[line] &&
                are_alike(function->names[i], old))
                first = (struct line_of_function){line, function};
        }
    }
    return first;
}

// Returns an array of the functions that have got one.
static const struct function **propose_spellings(struct planned_module *planned)
{
    AUTO_MAP struct name_map *lines = NULL;
    shdefault(lines, SIZE_MAX);
    EACH (name, planned->order.names) {
        shput(lines, *name, arrlenu(planned->old_spellings));
        arrput(planned->old_spellings, *name);
    }
    const struct order_file *earlier = &planned->earlier;
    CLEANUP(follower)
    struct follower *follower = follower_new(earlier->names, &earlier->namesakes, planned->binary);
    const struct function **renamed = NULL;
    AUTO_ARRAY size_t *found = NULL;
    EACH (old, earlier->names) {
        if (follower_find(follower, *old, &found) == NAME_EXACT)
            continue;
        struct line_of_function first = first_free_line(planned, lines, *old, found);
        if (first.function) {
            planned->old_spellings[first.line] = *old;
            arrput(renamed, first.function);
        }
    }
    return renamed;
}

static bool has_earlier_lines(const struct planned_module *planned)
{
    if (arrlen(planned->old_spellings) != arrlen(planned->earlier.names))
        return false;
    EACH (name, planned->old_spellings)
        if (!text_equal(*name, planned->earlier.names[name - planned->old_spellings]))
            return false;
    return true;
}

// An old name takes along all the twins that nothing tells from its function. That costs nothing if
// they are `is_wanted`: in the same part of the order, or in an earlier one.
struct trial {
    const struct function *functions;
    bool *is_wanted; // for each of those
    uint64_t spare_bytes;
};

static bool admit_twins(struct trial *trial, const size_t *found, const size_t *meant)
{
    uint64_t bytes = 0;
    size_t hits = 0;
    EACH (at, found) {
        bytes += trial->is_wanted[*at] ? 0 : trial->functions[*at].size;
        EACH (wanted, meant)
            hits += *at == *wanted;
    }
    if (!meant || hits < arrlenu(meant) || bytes > trial->spare_bytes)
        return false;
    trial->spare_bytes -= bytes;
    EACH (at, found)
        trial->is_wanted[*at] = true;
    return true;
}

// Follows the spellings as a link would. Returns whether any led astray, and so has had to go.
static bool drop_misleading_spellings(struct planned_module *planned)
{
    const struct order *order = &planned->order;
    const struct binary *binary = planned->binary;
    const char **spellings = planned->old_spellings;
    CLEANUP(namesakes)
    struct namesakes namesakes =
        namesakes_of(order->names, spellings, binary, planned->calls,
                     has_earlier_lines(planned) ? &planned->earlier.namesakes : NULL);
    CLEANUP(follower) struct follower *follower = follower_new(spellings, &namesakes, binary);
    CLEANUP(name_index) struct name_index *index = name_index_new(binary);
    AUTO_FREE bool *is_wanted = must_calloc(arrlenu(binary->functions), sizeof *is_wanted);
    struct trial trial = {binary->functions, is_wanted,
                          (uint64_t)(most_share_of_twins * (double)order->bytes)};
    AUTO_ARRAY size_t *found = NULL;
    AUTO_ARRAY size_t *meant = NULL;
    bool has_dropped = false;
    for (size_t i = 0, marked = 0; i < arrlenu(spellings); i++) {
        size_t end_of_part = i < order->ran_names ? order->ran_names : arrlenu(spellings);
        for (; marked < end_of_part; marked++) {
            name_index_find(index, order->names[marked], &meant);
            EACH (at, meant)
                is_wanted[*at] = true;
        }
        follower_find(follower, spellings[i], &found);
        name_index_find(index, order->names[i], &meant);
        if (spellings[i] != order->names[i] && !admit_twins(&trial, found, meant)) {
            spellings[i] = order->names[i];
            has_dropped = true;
        }
    }
    return has_dropped;
}

static bool are_in_place(const struct planned_module *planned,
                         const struct function *const *renamed)
{
    CLEANUP(order_check)
    struct order_check check =
        order_check_with(planned->earlier.names, &planned->earlier.namesakes, planned->binary);
    const struct function *functions = planned->binary->functions;
    AUTO_FREE bool *is_placed = must_calloc(arrlenu(functions), sizeof *is_placed);
    EACH (function, check.listed) // which has a renamed one only if it is in place
        is_placed[*function - functions] = true;
    size_t placed = 0;
    EACH (function, renamed)
        placed += is_placed[*function - functions];
    return percent(placed, arrlenu(renamed)) >= least_percent_followed;
}

void plan_find_spellings(struct planned_module *planned, const char *folder)
{
    if (!planned->earlier.names || !planned->binary || planned->binary->platform != PLATFORM_ELF)
        return;
    AUTO_ARRAY const struct function **renamed = propose_spellings(planned);
    if (!renamed)
        return;
    while (drop_misleading_spellings(planned))
        continue; // one line's name has a say in what the others find
    AUTO_FREE char *order_path = plan_file_path(folder, planned->name, &linker_lld);
    AUTO_FREE char *launcher = kept_link_launcher_path(order_path);
    planned->follows_renames = path_exists(launcher) && are_in_place(planned, renamed);
}
