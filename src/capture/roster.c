#include "capture/roster.h"

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>
#include <xxhash.h>

#define NONE UINT32_MAX

// A path and id that a merged module has been met with.
struct known_build {
    uint32_t module;
    uint32_t number; // the same for equal ids; NONE if the id is unknown
    const char *path;
    struct build_id id;
};

struct known_module {
    bool is_stripped;
};

struct known_function {
    uint32_t build;    // the number of the one that its address is of, or NONE
    uint32_t visit;    // the last that claimed it
    uint32_t namesake; // the next function with its key by name, or NONE
};

struct function_by_key {
    struct function_key {
        uint64_t scope, detail; // a build and an address, or a module and a hash of the name
    } key;
    uint32_t value;
};

// One module of an input.
struct visit {
    const struct profile_module *module;
    bool is_stripped, has_ambiguous_name;
    uint32_t number, merged_module, build;
};

uint64_t function_name_hash(const struct function *function, uint64_t seed)
{
    if (!function->name_count)
        return XXH3_64bits_withSeed(&function->start, sizeof function->start, seed);
    return XXH3_64bits_withSeed(function->names[0], strlen(function->names[0]), seed);
}

static struct visit *visits_of(const struct profile *input)
{
    struct visit *visits = NULL;
    EACH (module, input->modules) {
        struct visit visit = {module};
        EACH (other, input->modules)
            visit.has_ambiguous_name |= !text_equal(other->path, module->path) &&
                                        !build_id_equal(&other->id, &module->id) &&
                                        text_equal(path_name(other->path), path_name(module->path));
        arrput(visits, visit);
    }
    EACH (function, input->functions)
        visits[function->module].is_stripped |=
            !function->symbol.name_count && !input->modules[function->module].builds_differ;
    return visits;
}

static uint32_t find_module(const struct roster *roster, const struct visit *visit)
{
    const struct profile_module *module = visit->module;
    uint32_t by_path = NONE, by_name = NONE;
    bool is_ambiguous = visit->has_ambiguous_name;
    EACH (build, roster->builds) {
        // Bare addresses mean something only under the module's own id.
        const struct build_id *own_id = &roster->merged->modules[build->module].id;
        if (build_id_equal(visit->is_stripped ? own_id : &build->id, &module->id))
            return build->module;
        if (visit->is_stripped || roster->modules[build->module].is_stripped)
            continue;
        if (by_path == NONE && text_equal(build->path, module->path))
            by_path = build->module;
        if (text_equal(path_name(build->path), path_name(module->path))) {
            is_ambiguous |= by_name != NONE && by_name != build->module;
            by_name = build->module;
        }
    }
    return by_path != NONE || is_ambiguous ? by_path : by_name;
}

// Returns the build's number.
static uint32_t note_build(struct roster *roster, uint32_t module, const char *path,
                           const struct build_id *id)
{
    struct profile *merged = roster->merged;
    uint32_t number = *id->text ? (uint32_t)arrlen(roster->builds) : NONE;
    bool is_first = true;
    EACH (build, roster->builds) {
        if (build->module != module)
            continue;
        bool is_same_id = text_equal(build->id.text, id->text);
        if (is_same_id && text_equal(build->path, path))
            return build->number;
        is_first = false;
        number = is_same_id ? build->number : number;
        merged->modules[module].builds_differ |= !is_same_id;
    }
    path = arena_strdup(&merged->arena, path);
    arrput(roster->builds, ((struct known_build){module, number, path, *id}));
    if (!is_first)
        arrput(merged->other_builds, ((struct other_build){module, path, *id}));
    return number;
}

static void enrol_module(struct roster *roster, struct visit *visit)
{
    const struct profile_module *module = visit->module;
    uint32_t index = find_module(roster, visit);
    if (index == NONE) {
        index = profile_add_module(roster->merged, module);
        arrput(roster->modules, (struct known_module){visit->is_stripped});
    }
    roster->modules[index].is_stripped &= visit->is_stripped;
    roster->merged->modules[index].is_foreign &= module->is_foreign;
    uint32_t build = note_build(roster, index, module->path, &module->id);
    visit->number = ++roster->visits;
    visit->merged_module = index;
    visit->build = module->builds_differ ? NONE : build;
}

static struct function_key name_key_of(const struct visit *visit, const struct function *symbol)
{
    uint64_t source = symbol->source ? XXH3_64bits(symbol->source, strlen(symbol->source)) : 0;
    return (struct function_key){visit->merged_module, function_name_hash(symbol, source)};
}

static bool has_address(const struct visit *visit, const struct function *symbol)
{
    return visit->build != NONE && symbol->size > 0;
}

static uint32_t find_by_address(struct roster *roster, const struct visit *visit,
                                const struct function *symbol)
{
    struct function_key key = {visit->build, symbol->start};
    ptrdiff_t at = has_address(visit, symbol) ? hmgeti(roster->by_address, key) : -1;
    return at < 0 ? NONE : roster->by_address[at].value;
}

// Statics can share both name and file name. Of such twins, one of the same size is the best guess.
static uint32_t find_by_name(struct roster *roster, const struct visit *visit,
                             const struct function *symbol)
{
    ptrdiff_t at = hmgeti(roster->by_name, name_key_of(visit, symbol));
    uint32_t found = NONE;
    for (uint32_t twin = at < 0 ? NONE : roster->by_name[at].value; twin != NONE;
         twin = roster->functions[twin].namesake) {
        const struct known_function *known = &roster->functions[twin];
        bool is_elsewhere = has_address(visit, symbol) && known->build == visit->build;
        if (is_elsewhere || known->visit == visit->number)
            continue;
        if (found == NONE || roster->merged->functions[twin].symbol.size == symbol->size ||
            roster->merged->functions[found].symbol.size != symbol->size)
            found = twin; // the chain runs from the newest, so the oldest wins ties
    }
    return found;
}

static void index_by_name(struct roster *roster, const struct visit *visit, uint32_t function)
{
    struct function_key key = name_key_of(visit, &roster->merged->functions[function].symbol);
    ptrdiff_t at = hmgeti(roster->by_name, key);
    roster->functions[function].namesake = at < 0 ? NONE : roster->by_name[at].value;
    hmput(roster->by_name, key, function);
}

static uint32_t add_function(struct roster *roster, const struct visit *visit,
                             const struct function *symbol)
{
    uint32_t index = profile_add_function(roster->merged, visit->merged_module, symbol);
    arrput(roster->functions, ((struct known_function){.build = visit->build}));
    if (has_address(visit, symbol))
        hmput(roster->by_address, ((struct function_key){visit->build, symbol->start}), index);
    index_by_name(roster, visit, index);
    return index;
}

// Another build may fold other functions into this one, and a stripped recording has no names.
static void adopt_names(struct arena *arena, struct function *held, const struct function *symbol)
{
    AUTO_MAP struct name_map *names = NULL;
    for (uint32_t i = 0; i < held->name_count; i++)
        name_map_add(&names, held->names[i]);
    for (uint32_t i = 0; i < symbol->name_count; i++)
        name_map_add(&names, symbol->names[i]);
    if (shlenu(names) == held->name_count)
        return;
    if (!held->name_count && symbol->source)
        held->source = arena_strdup(arena, symbol->source);
    held->names = arena_alloc(arena, shlenu(names) * sizeof *held->names);
    for (size_t i = 0; i < shlenu(names); i++)
        held->names[i] = i < held->name_count ? names[i].key : arena_strdup(arena, names[i].key);
    held->name_count = (uint32_t)shlen(names);
}

static uint32_t enrol_function(struct roster *roster, const struct visit *visit,
                               const struct function *symbol)
{
    uint32_t index = find_by_address(roster, visit, symbol);
    bool is_same_build = index != NONE;
    if (index == NONE)
        index = find_by_name(roster, visit, symbol);
    if (index == NONE)
        index = add_function(roster, visit, symbol);
    roster->functions[index].visit = visit->number;

    struct function *held = &roster->merged->functions[index].symbol;
    bool gains_name = !held->name_count && symbol->name_count;
    if (symbol->name_count > (is_same_build ? held->name_count : 1))
        adopt_names(&roster->merged->arena, held, symbol);
    if (gains_name)
        index_by_name(roster, visit, index);
    return index;
}

uint32_t *roster_enrol(struct roster *roster, const struct profile *input)
{
    AUTO_ARRAY struct visit *visits = visits_of(input);
    EACH (visit, visits) {
        enrol_module(roster, visit);
        EACH (build, input->other_builds)
            if (build->module == visit - visits)
                note_build(roster, visit->merged_module, build->path, &build->id);
    }
    uint32_t *indexes = NULL;
    EACH (function, input->functions)
        arrput(indexes, enrol_function(roster, &visits[function->module], &function->symbol));
    return indexes;
}

void roster_cleanup(struct roster *roster)
{
    arrfree(roster->builds);
    arrfree(roster->modules);
    arrfree(roster->functions);
    hmfree(roster->by_address);
    hmfree(roster->by_name);
}
