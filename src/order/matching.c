#include "order/matching.h"

#include "base/text.h"
#include "order/ranking.h"
#include "symbols/macho/apple_names.h"
#include "symbols/name_index.h"

#include <math.h>

enum {
    ASSUMED_SIZE = 256 // of a function that is known by name only
};

struct matcher {
    const struct binary *target;
    struct name_index *index;
    struct matching matching;
};

// Objective-C and MSVC have such marks in their linker names too.
static bool is_demangled(const char *name)
{
    return (strstr(name, "::") || strchr(name, '(') || strchr(name, '<')) && *name != '?' &&
           !apple_name_has_method(name);
}

bool name_is_listable(const char *name)
{
    return *name && *name != '#' && !strpbrk(name, "\r\n") && !is_demangled(name);
}

bool function_is_listable(const struct function *function)
{
    return function->is_orderable && function->size && function->name_count;
}

static void add_match(struct matching *matching, size_t function)
{
    const struct function *ran = &matching->functions[function];
    if (function_is_listable(ran))
        lists_add(&matching->matches, (uint32_t)function);
    else if (ran->size && !function_is_startup_glue(ran))
        arrput(matching->unmovable, (uint32_t)function);
}

// Among functions that answer to one name, the recorded one is likely to have kept these.
static int likeness(const struct function *a, const struct function *b)
{
    bool same_source = a->source && b->source && text_equal(a->source, b->source);
    return 2 * same_source + (a->size == b->size);
}

static bool match_by_name(struct matcher *matcher, const struct function *recorded,
                          const char *name)
{
    AUTO_ARRAY size_t *found = NULL;
    name_index_find(matcher->index, name, &found);
    const struct function *functions = matcher->matching.functions;
    int best = 0;
    EACH (index, found)
        best = MAX(best, likeness(recorded, &functions[*index]));
    EACH (index, found)
        if (likeness(recorded, &functions[*index]) == best)
            add_match(&matcher->matching, *index);
    return found != NULL;
}

// `itself` is its place among the functions to be ordered, if that is known without its name.
static void match(struct matcher *matcher, const struct function *recorded,
                  const struct function *itself)
{
    struct matching *matching = &matcher->matching;
    if (itself && itself->name_count)
        recorded = itself;
    if (itself && !function_is_listable(itself) && !function_is_listable(recorded))
        add_match(matching, (size_t)(itself - matching->functions));
    if (!recorded->is_orderable || (!recorded->size && !recorded->name_count))
        return;
    if (!recorded->name_count) {
        matching->counts.nameless++;
        return;
    }

    if (!matcher->target && recorded->name_count == 1 && is_demangled(recorded->names[0])) {
        matching->counts.demangled++;
        return;
    }

    bool found = itself == recorded;
    if (found)
        add_match(matching, (size_t)(itself - matching->functions));
    else
        for (uint32_t i = 0; i < recorded->name_count; i++)
            found |= match_by_name(matcher, recorded, recorded->names[i]);
    if (!function_is_startup_glue(recorded)) {
        matching->counts.recorded++;
        matching->counts.lost += !found;
    }
}

// These two fill in the functions, and `places` for those of the module's profile that they can.
static void place_in_target(struct matcher *matcher, const struct module_profile *module,
                            const struct function **places)
{
    const struct binary *target = matcher->target;
    EACH (function, target->functions)
        arrput(matcher->matching.functions, *function);
    if (module->module->builds_differ || !build_id_equal(&module->module->id, &target->id))
        return;
    for (size_t i = 0; i < arrlenu(module->functions); i++) {
        const struct function *symbol = &module->functions[i];
        const struct function *same =
            symbol->size ? binary_function_at(target, symbol->start) : NULL;
        places[i] = same ? &matcher->matching.functions[same - target->functions] : NULL;
    }
}

static void place_as_recorded(struct matcher *matcher, const struct module_profile *module,
                              const struct function **places)
{
    AUTO_ARRAY uint32_t *own = indexes_below((uint32_t)arrlen(module->functions));
    AUTO_ARRAY double *starts = NULL;
    EACH (symbol, module->functions)
        arrput(starts, function_is_known_by_name(symbol) ? INFINITY : (double)symbol->start);
    sort_by_key(own, starts);
    uint64_t end = 0;
    EACH (index, own) {
        struct function function = module->functions[*index];
        if (function_is_known_by_name(&function)) {
            function.start = end;
            function.size = ASSUMED_SIZE;
            matcher->matching.counts.lacks_sizes = true;
        }
        end = function.start + function.size;
        arrput(matcher->matching.functions, function);
    }
    for (size_t i = 0; i < arrlenu(own); i++)
        places[own[i]] = &matcher->matching.functions[i];
}

struct matching matching_make(const struct module_profile *module, const struct binary *target)
{
    CLEANUP(name_index) struct name_index *index = target ? name_index_new(target) : NULL;
    struct matcher matcher = {target, index};
    AUTO_FREE const struct function **places =
        must_calloc(arrlenu(module->functions), sizeof *places);
    (target ? place_in_target : place_as_recorded)(&matcher, module, places);
    for (size_t i = 0; i < arrlenu(module->functions); i++) {
        lists_open(&matcher.matching.matches);
        match(&matcher, &module->functions[i], places[i]);
    }
    return matcher.matching;
}

void matching_cleanup(struct matching *matching)
{
    arrfree(matching->functions);
    arrfree(matching->unmovable);
    lists_cleanup(&matching->matches);
}
