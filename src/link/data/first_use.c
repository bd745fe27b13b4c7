// Data is taken to be used when a function that refers to it first runs. What that data points to
// follows, a step at a time, so the surer guesses stand together. The predicted functions then make
// a second part in the same way.
//
// Merged strings can move only by whole sections, of which GCC has one for each function and Clang
// one for each object. A program may compare the addresses of equal strings, so sections that share
// one must go on being merged: they move together, or are listed as tied.
//
// Variables stay where they are in a program with threads. Side by side, two that different threads
// write would share a cache line, and the program could be several times slower.
#include "link/data/first_use.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/data/rust_constants.h"
#include "order/footprint.h"
#include "symbols/name_key.h"

#include <string.h>

enum {
    FEW_STRING_BYTES = 1024,
    MANY_OBJECTS = 64, // lld needs a pass over all sections for each object that a script names
};

struct visit {
    bool is_queued, is_listed;
    // For the section that stands for a group with shared strings.
    uint64_t group_bytes, queued_bytes;
    bool is_group_stuck;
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
    struct name_map *pattern_counts;  // of sections, by name_without_counters()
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
        text_format("%s %s %d", item.section, item.object ?: "", walk->part == PART_UNUSED);
    item.part = walk->part;
    if (name_map_add(&walk->listed, arena_strdup(&walk->order->arena, line)))
        data_order_add(walk->order, item);
}

// All that have one name move together, which is as it should be for the merged numbers.
static bool needs_object(struct data_graph *graph, const struct data_section *section)
{
    if (data_section_is_plain(section->name))
        return true;
    return shget(graph->name_counts, section->name) > 1 &&
           !text_starts_with(section->name, ".rodata.cst");
}

static bool can_name(struct data_graph *graph, const struct data_section *section)
{
    return !graph->objects[section->object].is_temporary || !needs_object(graph, section);
}

static void count_patterns(struct walk *walk)
{
    sh_new_arena(walk->pattern_counts);
    EACH (section, walk->graph->sections) {
        AUTO_FREE char *pattern = name_without_counters(section->name);
        size_t earlier = shget(walk->pattern_counts, pattern);
        if (!text_equal(pattern, section->name))
            shput(walk->pattern_counts, pattern, earlier + 1);
    }
}

// rustc numbers its objects, except in an incremental build.
static bool has_lasting_name(const struct data_object *object)
{
    const char *name = object->member ?: object->path;
    return !object->is_temporary && (!text_ends_with(name, ".rcgu.o") || strstr(name, "-cgu."));
}

// The name, with wildcards for what a later build may change. Without its hashes, it is told from
// others by its object. A counter can go only if nothing else then matches.
static char *lasting_pattern(struct walk *walk, const struct data_section *section,
                             bool *is_qualified)
{
    AUTO_FREE char *pattern = name_without_hashes(section->name);
    if (!text_equal(pattern, section->name) &&
        has_lasting_name(&walk->graph->objects[section->object])) {
        *is_qualified = true;
        return rust_constant_hash(section->name) ? must_strdup(section->name) : TAKE(pattern);
    }
    AUTO_FREE char *uncounted = name_without_counters(section->name);
    return shget(walk->pattern_counts, uncounted) == 1 ? TAKE(uncounted)
                                                       : must_strdup(section->name);
}

static void add_section(struct walk *walk, const struct data_section *section)
{
    const struct data_object *object = &walk->graph->objects[section->object];
    bool is_qualified = needs_object(walk->graph, section);
    if (!can_name(walk->graph, section))
        return;
    AUTO_FREE char *objects = data_object_pattern(object);
    AUTO_FREE char *pattern = lasting_pattern(walk, section, &is_qualified);
    add_once(walk, is_qualified ? (struct ordered_data){pattern, .object = objects}
                                : (struct ordered_data){pattern, section->symbol});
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

static struct visit *group_of(struct walk *walk, uint32_t index)
{
    return &walk->visits[literals_group(&walk->graph->literals, index)];
}

static void weigh_groups(struct walk *walk)
{
    struct data_graph *graph = walk->graph;
    for (uint32_t i = 0; i < arrlenu(graph->sections); i++) {
        const struct data_section *section = &graph->sections[i];
        struct visit *group = group_of(walk, i);
        group->group_bytes += section->size;
        group->queued_bytes += walk->visits[i].is_queued ? section->size : 0;
        group->is_group_stuck |=
            section->has_label || !can_name(graph, section) || walk->inputs->has_lto;
    }
}

// A group takes its unused sections along, if they are no great part of it.
static bool can_part_with_rest(struct walk *walk, uint32_t index)
{
    const struct visit *group = group_of(walk, index);
    return !group->is_group_stuck && group->queued_bytes &&
           group->group_bytes <= group->queued_bytes + group->queued_bytes / 2 + FEW_STRING_BYTES;
}

// A large table maps windows of its own wherever it is, and would only part the rest.
static bool belongs_in_part(struct walk *walk, uint32_t index)
{
    const struct data_section *section = &walk->graph->sections[index];
    if (walk->visits[index].is_listed || shgeti(walk->graph->fixed_names, section->name) >= 0 ||
        section->has_label || !may_move(walk, section->kind))
        return false;
    if (section->has_strings && !can_part_with_rest(walk, index))
        return false;
    if (walk->part == PART_LIKELY)
        return !section->has_strings && !is_used_in_many_objects(walk, section);
    return section->is_merged || section->is_shared || section->size < WINDOW_BYTES;
}

static void list_section(struct walk *walk, uint32_t index)
{
    if (!belongs_in_part(walk, index))
        return;
    const struct data_section *section = &walk->graph->sections[index];
    walk->visits[index].is_listed = true;
    add_section(walk, section);
    if (walk->part == PART_USED)
        count_use(walk, section);
}

static void list_queued(struct walk *walk)
{
    const struct data_section *sections = walk->graph->sections;
    if (walk->part == PART_USED)
        weigh_groups(walk);
    EACH (index, walk->queue)
        if (!sections[*index].is_shared)
            list_section(walk, *index);
    EACH (index, walk->queue)
        list_section(walk, *index);
    for (uint32_t i = 0; i < arrlenu(sections); i++)
        if (sections[i].has_strings)
            list_section(walk, i);
}

static void add_guess(struct walk *walk, const char *prefix, const char *name, const char *suffix)
{
    AUTO_FREE char *section = text_format("%s%s%s", prefix, name, suffix);
    AUTO_FREE char *pattern = name_without_hashes(section);
    add_once(walk, (struct ordered_data){pattern});
}

static void add_guesses(struct walk *walk, const struct data_range *use, const char *function)
{
    static const char *const prefixes[DATA_KIND_COUNT][4] = {
        {".rodata."},
        {".data.rel.ro.", ".data.rel.ro.local."},
        {".data.", ".data.rel.", ".data.rel.local."},
        {".bss."},
    };
    if (walk->part == PART_TIED) {
        if (!use->name && use->kind == DATA_CONSTANT) {
            add_guess(walk, ".rodata.", function, ".str1.1");
            add_guess(walk, ".rodata.", function, ".str1.8");
        }
        return;
    }
    for (const char *const *prefix = prefixes[use->kind]; use->name && *prefix; prefix++) {
        AUTO_FREE char *section = text_format("%s%s", *prefix, use->name);
        AUTO_FREE char *pattern = name_without_hashes(section);
        add_once(walk, (struct ordered_data){pattern, use->name});
    }
    if (!use->name && use->kind == DATA_CONSTANT)
        add_guess(walk, ".rodata.", function, "");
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
    list_queued(walk);
    if (walk->inputs->linked)
        guess_from_link(walk, first, end);
}

static void list_tied(struct walk *walk)
{
    const struct data_graph *graph = walk->graph;
    AUTO_FREE bool *is_used = must_calloc(arrlenu(graph->sections), sizeof *is_used);
    EACH (index, walk->queue) {
        const struct data_section *section = &graph->sections[*index];
        is_used[*index] = true;
        if (!section->has_strings || walk->visits[*index].is_listed)
            continue;
        add_section(walk, section);
        // They follow the ordered constants even where they do not move, but among unused ones.
        walk->order->constant_bytes += 2 * section->size;
    }
    AUTO_ARRAY uint32_t *homes = literals_homes(&graph->literals, is_used);
    EACH (index, homes)
        add_section(walk, &graph->sections[*index]);
    if (walk->inputs->linked)
        guess_from_link(walk, 0, walk->inputs->ran_count);
}

struct data_sectioning order_by_first_use(const struct first_use_inputs *inputs,
                                          struct data_order *out)
{
    struct walk walk = {inputs, inputs->graph, out};
    walk.visits = must_calloc(arrlenu(inputs->graph->sections), sizeof *walk.visits);
    count_patterns(&walk);
    add_once(&walk, (struct ordered_data){DATA_MARK_SECTION});
    order_part(&walk, 0, inputs->ran_count);
    walk.part = PART_TIED;
    list_tied(&walk);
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
    shfree(walk.pattern_counts);
    shfree(walk.listed);
    return walk.sectioning;
}

static void add_part(struct walk *walk, const struct data_order *earlier, enum data_part part)
{
    walk->part = part;
    EACH (item, earlier->items)
        if (item->part == part)
            add_once(walk, *item);
    if (part == PART_USED || part == PART_TIED)
        guess_from_link(walk, 0, arrlenu(walk->inputs->functions));
}

void order_add_first_uses(struct data_order *order, const char *const *functions,
                          const struct binary *linked, const struct elf_file *linked_file)
{
    CLEANUP(data_order) struct data_order earlier = *order;
    *order = (struct data_order){0};
    CLEANUP(data_graph) struct data_graph graph = data_graph_for(functions);
    struct first_use_inputs inputs = {&graph, functions, .has_threads = true,
                                      .linked_file = linked_file, .linked = linked};
    EACH (item, earlier.items)
        inputs.has_threads &= !data_is_variable(item->kind);
    struct walk walk = {&inputs, &graph, order};
    for (enum data_part part = PART_USED; part <= PART_UNUSED; part++)
        add_part(&walk, &earlier, part);
    shfree(walk.listed);
}
