#include "link/data/data_spelling.h"

#include "base/text.h"
#include "link/data/rust_constants.h"
#include "symbols/name_key.h"

static struct data_order copy_of(const struct data_order *order)
{
    struct data_order copy = {0};
    EACH (item, order->items)
        data_order_add(&copy, *item);
    return copy;
}

static struct data_order followed(const struct data_order *order, const struct data_graph *graph)
{
    struct data_order copy = copy_of(order);
    if (rust_constants_are_in(&copy))
        rust_constants_follow(&copy, graph);
    return copy;
}

static char *unit_of(const struct ordered_data *item)
{
    const char *hash = item->object ? rust_constant_hash(item->section) : NULL;
    return hash ? text_format("%.*s %s", RUST_HASH_DIGITS, hash, item->object) : NULL;
}

// A unit's new constants get its old hash too, as all its lines are followed together.
static void respell_constants(struct data_order *order, const struct data_order *earlier,
                              const struct data_graph *graph)
{
    CLEANUP(data_order) struct data_order now = followed(earlier, graph);
    AUTO_MAP struct name_map *lines = NULL; // of `earlier`, by the unit that they lead to
    sh_new_arena(lines);
    EACH (item, now.items) {
        AUTO_FREE char *unit = unit_of(item);
        if (unit)
            shput(lines, unit, (size_t)(item - now.items));
    }
    EACH (item, order->items) {
        AUTO_FREE char *unit = unit_of(item);
        if (!unit || shgeti(lines, unit) < 0)
            continue;
        const char *hash = rust_constant_hash(earlier->items[shget(lines, unit)].section);
        AUTO_FREE char *section = rust_constant_with_hash(item->section, hash);
        item->section = arena_strdup(&order->arena, section);
    }
}

static char *line_less_hashes(const struct ordered_data *item)
{
    AUTO_FREE char *symbol = name_key(item->symbol, NAME_RENUMBERED);
    return text_format("%s %s %s", item->section, symbol, item->object ?: "-");
}

// The link goes by the section, whose hashes are wildcards; but lld takes a vtable by its symbol.
static void respell_symbols(struct data_order *order, const struct data_order *earlier)
{
    AUTO_MAP struct name_map *present = NULL;
    EACH (item, order->items)
        if (item->symbol)
            name_map_add(&present, item->symbol);
    AUTO_MAP struct name_map *gone = NULL; // lines of `earlier`
    sh_new_arena(gone);
    EACH (item, earlier->items) {
        if (!item->symbol || text_starts_with(item->symbol, "_ZT") ||
            shgeti(present, item->symbol) >= 0)
            continue;
        AUTO_FREE char *line = line_less_hashes(item);
        shput(gone, line, (size_t)(item - earlier->items));
    }
    EACH (item, order->items) {
        AUTO_FREE char *line = item->symbol ? line_less_hashes(item) : NULL;
        if (line && shgeti(gone, line) >= 0)
            item->symbol = arena_strdup(&order->arena, earlier->items[shget(gone, line)].symbol);
    }
}

struct data_order data_order_spelled_as(const struct data_order *order, const char *earlier_path,
                                        const struct data_graph *graph)
{
    struct data_order spelled = copy_of(order);
    CLEANUP(data_order) struct data_order earlier = {0};
    if (!succeeded(data_order_read(earlier_path, &earlier)))
        return spelled;
    respell_constants(&spelled, &earlier, graph);
    CLEANUP(data_order) struct data_order found = followed(&spelled, graph);
    for (size_t i = 0; i < arrlenu(order->items); i++)
        if (!text_equal(found.items[i].section, order->items[i].section))
            spelled.items[i].section = arena_strdup(&spelled.arena, order->items[i].section);
    respell_symbols(&spelled, &earlier);
    return spelled;
}
