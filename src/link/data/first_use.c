// Data is taken to be used when a function that refers to it first runs. What that data points to
// follows, a step at a time, so the surer guesses stand together. The predicted functions then make
// a second part in the same way.
//
// Merged strings can move only by whole sections, of which GCC has one for each function and Clang
// one for each object.
//
// Variables stay where they are in a program with threads. Side by side, two that different threads
// write would share a cache line, and the program could be several times slower.
#include "link/data/first_use.h"

#include "base/files/path.h"
#include "base/text.h"
#include "order/footprint.h"

enum {
    MANY_OBJECTS = 64 // lld needs a pass over all sections for each object that a script names
};

struct visit {
    bool is_queued, is_listed;
};

struct walk {
    const struct first_use_inputs *inputs;
    struct data_graph *graph;
    struct data_order *order;
    struct data_sectioning sectioning;
    enum data_part part;

    uint32_t *queue;                  // array of the sections in order of first use, each once
    struct visit *visits;             // by section
    struct name_map *used_in_objects; // how many, by the name of a section
    struct name_map *listed;          // a set of lines
};

static void follow(struct walk *walk, struct reference_span span)
{
    for (size_t i = span.first; i < span.first + span.count; i++) {
        const struct data_reference *reference = &walk->graph->references[i];
        uint32_t target = data_graph_target(walk->graph, reference);
        if (target == NO_SECTION)
            continue;
        struct visit *visit = &walk->visits[target];
        if (!visit->is_queued)
            arrput(walk->queue, target);
        visit->is_queued = true;
    }
}

static void add_once(struct walk *walk, struct ordered_data item)
{
    AUTO_FREE char *line =
        text_format("%s %s %s", item.section, item.symbol ?: "", item.object ?: "");
    item.part = walk->part;
    if (name_map_add(&walk->listed, arena_strdup(&walk->order->arena, line)))
        data_order_add(walk->order, item);
}

// All that have one name move together, which is as it should be for the merged numbers.
static bool needs_object(struct data_graph *graph, const struct data_section *section)
{
    if (data_section_is_plain(section->name))
        return true;
    return !section->symbol && shget(graph->name_counts, section->name) > 1 &&
           !text_starts_with(section->name, ".rodata.cst");
}

static void add_section(struct walk *walk, const struct data_section *section)
{
    const struct data_object *object = &walk->graph->objects[section->object];
    bool is_qualified = needs_object(walk->graph, section);
    if (is_qualified && object->is_temporary)
        return;
    AUTO_FREE char *object_name = text_format("%s%s%s", path_name(object->path),
                                              object->member ? ":" : "", object->member ?: "");
    bool has_symbol = section->symbol && walk->part != PART_UNUSED &&
                      shgeti(walk->graph->fixed_names, section->symbol) < 0;
    add_once(walk, (struct ordered_data){section->name, has_symbol ? section->symbol : NULL,
                                         is_qualified ? object_name : NULL});
}

static void count_use(struct walk *walk, const struct data_section *section)
{
    if (!path_is_system(walk->graph->objects[section->object].path)) {
        walk->sectioning.shared_bytes += section->is_shared ? section->size : 0;
        walk->sectioning.own_bytes +=
            section->symbol && !data_section_is_plain(section->name) ? section->size : 0;
    }
    walk->order->constant_bytes += section->kind == DATA_CONSTANT ? section->size : 0;
    size_t earlier = shget(walk->used_in_objects, section->name);
    if (needs_object(walk->graph, section))
        shput(walk->used_in_objects, section->name, earlier + 1);
}

static bool may_move(const struct walk *walk, enum data_kind kind)
{
    return !(walk->inputs->has_threads && data_is_variable(kind));
}

static bool is_used_in_many_objects(struct walk *walk, const struct data_section *section)
{
    return shget(walk->used_in_objects, section->name) > MANY_OBJECTS;
}

// A large table maps windows of its own wherever it is, and would only part the rest.
static bool belongs_in_part(struct walk *walk, const struct data_section *section)
{
    if (shgeti(walk->graph->fixed_names, section->name) >= 0 || section->has_label ||
        !may_move(walk, section->kind))
        return false;
    if (walk->part == PART_LIKELY)
        return !is_used_in_many_objects(walk, section);
    return section->is_merged || section->is_shared || section->size < WINDOW_BYTES;
}

static void list_queued(struct walk *walk, bool are_shared)
{
    EACH (index, walk->queue) {
        const struct data_section *section = &walk->graph->sections[*index];
        if (walk->visits[*index].is_listed || section->is_shared != are_shared ||
            !belongs_in_part(walk, section))
            continue;
        walk->visits[*index].is_listed = true;
        add_section(walk, section);
        if (walk->part == PART_USED)
            count_use(walk, section);
    }
}

static void add_guesses(struct walk *walk, const struct data_range *use, const char *function)
{
    static const char *const named[DATA_KIND_COUNT][4] = {
        {".rodata."},
        {".data.rel.ro.", ".data.rel.ro.local."},
        {".data.", ".data.rel.", ".data.rel.local."},
        {".bss."},
    };
    static const char *const unnamed[] = {"", ".str1.1", ".str1.8", NULL};
    for (const char *const *prefix = named[use->kind]; use->name && *prefix; prefix++) {
        AUTO_FREE char *section = text_format("%s%s", *prefix, use->name);
        add_once(walk, (struct ordered_data){section, use->name});
    }
    for (const char *const *end = unnamed; !use->name && use->kind == DATA_CONSTANT && *end;
         end++) {
        AUTO_FREE char *section = text_format(".rodata.%s%s", function, *end);
        add_once(walk, (struct ordered_data){section});
    }
    if (walk->part == PART_USED && use->kind == DATA_CONSTANT)
        walk->order->constant_bytes += use->size;
}

// The sections of code that is in no object have to be guessed, from the symbols of a linked
// module.
static void guess_from_link(struct walk *walk, size_t first, size_t end)
{
    const struct first_use_inputs *inputs = walk->inputs;
    AUTO_MAP struct name_map *functions = NULL;
    EACH (function, inputs->linked->functions)
        for (uint32_t i = 0; i < function->name_count; i++)
            shput(functions, function->names[i], (size_t)(function - inputs->linked->functions));
    AUTO_ARRAY struct code_range *code = NULL;
    AUTO_ARRAY const char **names = NULL;
    for (const char *const *name = inputs->functions + first; name < inputs->functions + end;
         name++) {
        if (shget(walk->graph->first_user, *name) != SIZE_MAX || shgeti(functions, *name) < 0)
            continue;
        const struct function *function = &inputs->linked->functions[shget(functions, *name)];
        arrput(code, ((struct code_range){function->start, function->size}));
        arrput(names, *name);
    }
    AUTO_ARRAY struct data_range *uses = data_used_by(inputs->linked_file, code);
    EACH (use, uses)
        if (may_move(walk, use->kind))
            add_guesses(walk, use, names[use->user]);
}

static void order_part(struct walk *walk, size_t first, size_t end)
{
    struct data_graph *graph = walk->graph;
    size_t next = arrlenu(walk->queue);
    for (size_t i = first; i < end; i++)
        for (size_t at = shget(graph->first_user, walk->inputs->functions[i]); at != SIZE_MAX;
             at = graph->users[at].next)
            follow(walk, graph->users[at].references);
    for (; next < arrlenu(walk->queue); next++)
        follow(walk, graph->sections[walk->queue[next]].references);
    list_queued(walk, false);
    list_queued(walk, true);
    if (walk->inputs->linked)
        guess_from_link(walk, first, end);
}

struct data_sectioning order_by_first_use(const struct first_use_inputs *inputs,
                                          struct data_order *out)
{
    struct walk walk = {inputs, inputs->graph, out};
    walk.visits = must_calloc(arrlenu(inputs->graph->sections), sizeof *walk.visits);
    add_once(&walk, (struct ordered_data){DATA_MARK_SECTION});
    order_part(&walk, 0, inputs->ran_count);
    walk.part = PART_LIKELY;
    order_part(&walk, inputs->ran_count, arrlenu(inputs->functions));
    walk.part = PART_UNUSED;
    EACH (section, inputs->graph->sections)
        if (is_used_in_many_objects(&walk, section) &&
            !walk.visits[section - inputs->graph->sections].is_listed)
            add_section(&walk, section);
    arrfree(walk.queue);
    free(walk.visits);
    shfree(walk.used_in_objects);
    shfree(walk.listed);
    return walk.sectioning;
}
