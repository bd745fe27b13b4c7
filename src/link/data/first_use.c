// Data is taken to be used when a function that refers to it first runs. What that data points to
// follows, a step at a time, so the surer guesses stand together. The predicted functions then make
// a second part in the same way.
//
// Merged strings can move only by whole sections, and Clang has one for each object. Such a section
// joins the first part if enough of its strings are referred to from there.
#include "link/data/first_use.h"

#include "base/files/path.h"
#include "base/text.h"
#include "order/footprint.h"

#define TUNE(name, usual) (getenv(name) ? atof(getenv(name)) : (usual))

struct walk {
    const struct first_use_inputs *inputs;
    struct data_graph *graph;
    struct data_order *order;
    struct data_sectioning sectioning;
    bool is_likely;

    uint32_t *queue; // array of the sections in order of first use, each once
    struct visit {
        bool is_queued, is_listed;
        uint32_t strings_used;
    } * visits; // by section
    struct {
        uint64_t key;
    } * strings;             // a set, of a section and an offset in one number
    struct name_map *listed; // a set of lines
};

static void follow(struct walk *walk, struct reference_span span)
{
    for (size_t i = span.first; i < span.first + span.count; i++) {
        const struct data_reference *reference = &walk->graph->references[i];
        uint32_t target = data_graph_target(walk->graph, reference);
        if (target == NO_SECTION)
            continue;
        struct visit *visit = &walk->visits[target];
        uint64_t string = (uint64_t)target << 32 | reference->offset;
        if (walk->graph->sections[target].string_count && hmgeti(walk->strings, string) < 0) {
            hmputs(walk->strings, (__typeof__(*walk->strings)){string});
            visit->strings_used++;
        }
        if (!visit->is_queued)
            arrput(walk->queue, target);
        visit->is_queued = true;
    }
}

static void add_once(struct walk *walk, struct ordered_data item)
{
    AUTO_FREE char *line =
        text_format("%s %s %s", item.section, item.symbol ?: "", item.object ?: "");
    item.is_likely = walk->is_likely;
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

static void list_section(struct walk *walk, uint32_t index)
{
    const struct data_section *section = &walk->graph->sections[index];
    const struct data_object *object = &walk->graph->objects[section->object];
    walk->visits[index].is_listed = true;
    if (!walk->is_likely && !path_is_system(object->path)) {
        walk->sectioning.shared_bytes += section->is_shared ? section->size : 0;
        walk->sectioning.own_bytes +=
            section->symbol && !data_section_is_plain(section->name) ? section->size : 0;
    }
    bool is_qualified = needs_object(walk->graph, section);
    if (!section->is_movable || (is_qualified && object->is_temporary))
        return;
    AUTO_FREE char *object_name = text_format("%s%s%s", path_name(object->path),
                                              object->member ? ":" : "", object->member ?: "");
    bool has_symbol = section->symbol && shgeti(walk->graph->fixed_symbols, section->symbol) < 0;
    add_once(walk, (struct ordered_data){section->name, has_symbol ? section->symbol : NULL,
                                         is_qualified ? object_name : NULL});
    if (!walk->is_likely && section->kind == DATA_CONSTANT)
        walk->order->constant_bytes += section->size;
}

// A large table maps windows of its own wherever it is, and would only part the rest.
static bool is_worth_moving(const struct walk *walk, uint32_t index)
{
    const struct data_section *section = &walk->graph->sections[index];
    if (!section->string_count)
        return walk->is_likely || section->is_shared || section->size < TUNE("BIG", WINDOW_BYTES);
    return walk->visits[index].strings_used >=
           (walk->is_likely ? TUNE("LS", 0.1) : TUNE("HS", 0.0)) * section->string_count;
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
    if (!walk->is_likely && use->kind == DATA_CONSTANT)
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
    int depth = 0;
    for (size_t level = arrlenu(walk->queue); next < arrlenu(walk->queue); next++) {
        if (next == level) {
            level = arrlenu(walk->queue);
            depth++;
        }
        if (depth >= TUNE("DEPTH", 99))
            break;
        follow(walk, graph->sections[walk->queue[next]].references);
    }
    for (int is_shared = 0; is_shared < 2; is_shared++)
        EACH (index, walk->queue)
            if (graph->sections[*index].is_shared == is_shared && !walk->visits[*index].is_listed &&
                is_worth_moving(walk, *index))
                list_section(walk, *index);
    if (walk->inputs->linked)
        guess_from_link(walk, first, end);
}

struct data_sectioning order_by_first_use(const struct first_use_inputs *inputs,
                                          struct data_order *out)
{
    struct walk walk = {inputs, inputs->graph, out};
    walk.visits = must_calloc(arrlenu(inputs->graph->sections), sizeof *walk.visits);
    out->has_threads = inputs->has_threads || inputs->graph->starts_threads;
    add_once(&walk, (struct ordered_data){DATA_MARK_SECTION});
    order_part(&walk, 0, inputs->ran_count);
    walk.is_likely = true;
    order_part(&walk, inputs->ran_count, arrlenu(inputs->functions));
    arrfree(walk.queue);
    free(walk.visits);
    hmfree(walk.strings);
    shfree(walk.listed);
    return walk.sectioning;
}
