// cmake/link-in-order makes the same choices, in follow_constants.
#include "link/data/rust_constants.h"

#include "base/array.h"
#include "base/text.h"

#include <string.h>

const char *rust_constant_hash(const char *section)
{
    const char *hash = text_after(strstr(section, ".Lanon.") ?: "", ".Lanon.");
    return hash && strspn(hash, "0123456789abcdef") == RUST_HASH_DIGITS ? hash : NULL;
}

bool rust_constants_are_in(const struct data_order *order)
{
    EACH (item, order->items)
        if (item->object && rust_constant_hash(item->section))
            return true;
    return false;
}

struct unit {
    const char *hash, *object; // the hash is part of a longer text
};

static bool is_of_unit(const struct ordered_data *item, struct unit unit)
{
    const char *hash = item->object ? rust_constant_hash(item->section) : NULL;
    return hash && memcmp(hash, unit.hash, RUST_HASH_DIGITS) == 0 &&
           text_equal(item->object, unit.object);
}

char *rust_constant_with_hash(const char *section, const char *hash)
{
    char *name = must_strdup(section);
    memcpy(name + (rust_constant_hash(section) - section), hash, RUST_HASH_DIGITS);
    return name;
}

static bool is_new(struct name_map **seen, struct unit unit)
{
    AUTO_FREE char *key = text_format("%.*s %s", RUST_HASH_DIGITS, unit.hash, unit.object);
    return name_map_add(seen, key);
}

static const char *successor(const struct data_order *order, struct unit old,
                             const struct unit *units, struct name_map *sections)
{
    const char *best = old.hash;
    size_t most = 0;
    EACH (unit, units) {
        size_t count = 0;
        EACH (item, text_equal(unit->object, old.object) ? order->items : NULL) {
            AUTO_FREE char *name =
                is_of_unit(item, old) ? rust_constant_with_hash(item->section, unit->hash) : NULL;
            count += name && shgeti(sections, name) >= 0;
        }
        best = count > most ? unit->hash : best;
        most = MAX(most, count);
    }
    return best;
}

void rust_constants_follow(struct data_order *order, const struct data_graph *graph)
{
    AUTO_MAP struct name_map *seen = NULL;
    sh_new_arena(seen);
    AUTO_ARRAY struct unit *units = NULL;
    EACH (section, graph->sections) {
        const char *hash = rust_constant_hash(section->name);
        AUTO_FREE char *object =
            hash ? data_object_pattern(&graph->objects[section->object]) : NULL;
        if (hash && is_new(&seen, (struct unit){hash, object}))
            arrput(units, ((struct unit){hash, arena_strdup(&order->arena, object)}));
    }
    EACH (item, order->items) {
        struct unit old = {rust_constant_hash(item->section), item->object};
        if (!old.hash || !old.object || !is_new(&seen, old))
            continue;
        const char *hash = successor(order, old, units, graph->name_counts);
        EACH (line, order->items) {
            AUTO_FREE char *name =
                is_of_unit(line, old) ? rust_constant_with_hash(line->section, hash) : NULL;
            line->section = name ? arena_strdup(&order->arena, name) : line->section;
        }
    }
}
