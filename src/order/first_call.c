#include "order/first_call.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/name_index.h"

struct builder {
    const struct binary *target;
    struct name_index *index;
    bool *is_listed; // for each of the target's functions
    struct name_map *listed_names, *recorded_names;
    struct code_range *ran;
    struct order order;
};

// Such a name would read as a comment, or as two lines.
static bool fits_on_a_line(const char *name)
{
    return *name && *name != '#' && !strpbrk(name, "\r\n");
}

static void list_function(struct builder *builder, const struct function *function)
{
    bool is_new = false;
    for (uint32_t i = 0; function->is_orderable && i < function->name_count; i++) {
        const char *name = function->names[i];
        if (fits_on_a_line(name) && name_map_add(&builder->listed_names, name)) {
            arrput(builder->order.names, arena_strdup(&builder->order.arena, name));
            is_new = true;
        }
    }
    if (builder->target) { // only here can two statics of one name be told from a repeat
        bool *is_listed = &builder->is_listed[function - builder->target->functions];
        is_new = !*is_listed && function->is_orderable && function->name_count;
        *is_listed = true;
    }
    if (is_new)
        arrput(builder->ran, ((struct code_range){function->start, function->size}));
}

// Among functions that answer to one name, the recorded one is likely to have kept these.
static int likeness(const struct function *a, const struct function *b)
{
    bool same_source = a->source && b->source && text_equal(a->source, b->source);
    return 2 * same_source + (a->size == b->size);
}

static bool list_by_name(struct builder *builder, const struct function *recorded, const char *name)
{
    AUTO_ARRAY size_t *found = NULL;
    name_index_find(builder->index, name, &found);
    const struct function *functions = builder->target->functions;
    int best = 0;
    EACH (index, found)
        best = MAX(best, likeness(recorded, &functions[*index]));
    EACH (index, found)
        if (likeness(recorded, &functions[*index]) == best)
            list_function(builder, &functions[*index]);
    return found != NULL;
}

static void add_call(struct builder *builder, const struct function *recorded, bool same_build)
{
    const struct function *itself = builder->target ? NULL : recorded;
    if (same_build)
        itself = binary_function_at(builder->target, recorded->start);
    if (itself && itself->name_count)
        recorded = itself;
    if (!recorded->is_orderable)
        return;
    if (!recorded->name_count) {
        builder->order.nameless++;
        return;
    }

    bool found = itself == recorded;
    if (found)
        list_function(builder, itself);
    else
        for (uint32_t i = 0; i < recorded->name_count; i++)
            found |= list_by_name(builder, recorded, recorded->names[i]);
    if (!function_is_startup_glue(recorded) &&
        name_map_add(&builder->recorded_names, recorded->names[0])) {
        builder->order.recorded++;
        builder->order.lost += !found;
    }
}

// A linker moves every function of a listed name, also a static namesake that never ran.
static struct code_range *ranges_that_move(struct builder *builder)
{
    struct code_range *moving = NULL;
    EACH (range, builder->ran)
        arrput(moving, *range);
    for (size_t i = 0; builder->target && i < arrlenu(builder->target->functions); i++) {
        const struct function *function = &builder->target->functions[i];
        if (!builder->is_listed[i] && function->name_count &&
            shgeti(builder->listed_names, function->names[0]) >= 0)
            arrput(moving, ((struct code_range){function->start, function->size}));
    }
    return moving;
}

static void predict(struct builder *builder)
{
    struct order *order = &builder->order;
    order->function_count = arrlenu(builder->ran);
    EACH (range, builder->ran)
        order->bytes += range->size;
    AUTO_ARRAY struct code_range *moving = ranges_that_move(builder);
    order->before = footprint_in_place(builder->ran);
    order->after = footprint_packed(moving);
    order->floor = footprint_floor(builder->ran);
}

struct order order_by_first_call(const struct module_traces *module, const struct binary *target)
{
    CLEANUP(name_index) struct name_index *index = target ? name_index_new(target) : NULL;
    AUTO_FREE bool *is_listed = must_calloc(target ? arrlenu(target->functions) : 0, sizeof(bool));
    struct builder builder = {.target = target, .index = index, .is_listed = is_listed};
    EACH (trace, module->traces) {
        bool same_build = target && build_id_equal(&trace->module->id, &target->id);
        EACH (function, trace->functions)
            add_call(&builder, *function, same_build);
    }
    predict(&builder);
    shfree(builder.listed_names);
    shfree(builder.recorded_names);
    arrfree(builder.ran);
    return builder.order;
}

void order_cleanup(struct order *order)
{
    arrfree(order->names);
    arena_cleanup(&order->arena);
}
