#include "link/linkers/section_map.h"

#include "base/files/path.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/name_key.h"

#include <ctype.h>
#include <fnmatch.h>

// The length of f in one of GCC's clones, such as f.isra.0; or 0.
static size_t clone_stem_length(const char *name)
{
    bool is_clone = name_can_change(name) && !name_has_hash(name) && !cold_parent_length(name);
    return is_clone ? strcspn(name, ".") : 0;
}

static void note_clone(struct section_map *map, const char *name)
{
    size_t length = strchr(name, '.') ? clone_stem_length(name) : 0;
    if (length && name_map_add(&map->clones, arena_strdup(&map->arena, name))) {
        const char *stem = arena_strndup(&map->arena, name, length);
        size_t count = shget(map->clone_counts, stem) + 1;
        shput(map->clone_counts, stem, count);
    }
}

struct section_map section_map_for(const char *const *names, const struct binary *build)
{
    struct section_map map = {.knows_split_functions = build != NULL};
    shdefault(map.first, SIZE_MAX);
    EACH (name, names)
        shput(map.first, *name, SIZE_MAX);
    for (size_t i = 0; build && i < arrlenu(build->functions); i++) {
        const struct function *function = &build->functions[i];
        size_t length = function->name_count ? cold_parent_length(function->names[0]) : 0;
        if (length)
            name_map_add(&map.split, arena_strndup(&map.arena, function->names[0], length));
        for (uint32_t j = 0; j < function->name_count; j++)
            note_clone(&map, function->names[j]);
    }
    return map;
}

// The suffix of a section for code that a profile or an attribute marks, or for ordinary code.
static bool is_shared_suffix(const char *suffix)
{
    return TEXT_IS_ANY(suffix, "", ".hot", ".hot.", ".unlikely", ".unlikely.", ".startup",
                       ".startup.", ".exit");
}

static bool is_named_after(const struct object_function *function)
{
    const char *suffix = text_section_suffix(function->section);
    return suffix && *suffix && text_ends_with(suffix + 1, function->name);
}

bool is_global_initializer(const char *name)
{
    return text_starts_with(name, "_GLOBAL__") || text_starts_with(name, "__cxx_global_");
}

static bool has_shared_name(const struct object_function *function)
{
    const char *suffix = text_section_suffix(function->section);
    return suffix && is_shared_suffix(suffix) &&
           !(*suffix && text_equal(suffix + 1, function->name));
}

bool is_in_shared_text(const struct object_function *function)
{
    return has_shared_name(function) && !is_global_initializer(function->name);
}

// Inline functions always have sections of their own, and a file's assembly never has.
static enum sectioning sectioning_of(const struct object *object)
{
    size_t shared = 0, own = 0;
    EACH (function, object->functions) {
        if (function->is_comdat)
            continue;
        if (is_in_shared_text(function))
            shared++;
        else
            own += is_named_after(function);
    }
    if (object->is_assembly)
        return SECTIONS_ASSEMBLY;
    if (object->repeats_names)
        return SECTIONS_UNNAMED;
    if (shared && object->is_partial_link)
        return SECTIONS_MERGED;
    return shared > own ? SECTIONS_SHARED : SECTIONS_OWN;
}

// GCC's are like ccA1b2C3.o, and Clang's like main-1a2b3c.o.
bool object_is_temporary(const char *path)
{
    const char *name = path_name(path);
    if (fnmatch("cc??????.o", name, 0) != 0 && fnmatch("*-??????.o", name, 0) != 0)
        return false;
    AUTO_FREE char *folder = path_folder(path);
    return path_same_file(folder, path_temporary_folder()) || path_same_file(folder, "/tmp");
}

static struct object_function keep_function(struct section_map *map,
                                            struct object_function function)
{
    function.name = arena_strdup(&map->arena, function.name);
    function.section = arena_strdup(&map->arena, function.section);
    return function;
}

static void add_object(const struct object *object, void *context)
{
    struct section_map *map = context;
    if (!object->functions)
        return;
    struct known_object known = {
        .path = arena_strdup(&map->arena, object->path),
        .member = object->member ? arena_strdup(&map->arena, object->member) : NULL,
        .sectioning = sectioning_of(object),
        .is_temporary = object_is_temporary(object->path),
    };
    EACH (function, object->functions) {
        note_clone(map, function->name);
        ptrdiff_t wanted = shgeti(map->first, function->name);
        if (wanted < 0)
            continue;
        struct mapped_function mapped = {keep_function(map, *function), arrlenu(map->objects),
                                         map->first[wanted].value};
        map->first[wanted].value = arrlenu(map->items);
        arrput(map->items, mapped);
        known.wanted_count++;
    }
    EACH (function, object->functions)
        if (known.wanted_count && !function->is_alone)
            arrput(known.neighbours, keep_function(map, *function));
    arrput(map->objects, known);
}

enum input_kind section_map_search(struct section_map *map, const char *path)
{
    enum input_kind kind = object_scan(path, add_object, map);
    map->has_lto |= kind == INPUT_LTO;
    return kind;
}

static void search_if_object(const char *path, const struct stat *info, void *map)
{
    (void)info;
    if (text_ends_with(path, ".o") || text_ends_with(path, ".a"))
        section_map_search(map, path);
}

void section_map_search_nearby(struct section_map *map, const struct binary *binary)
{
    AUTO_FREE char *path = path_resolve(binary->path);
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *here = path_resolve(".");
    size_t before = arrlenu(map->items);
    folder_walk(folder, search_if_object, map);
    if (arrlenu(map->items) == before && !text_equal(here, folder) && !text_equal(here, "/"))
        folder_walk(here, search_if_object, map);
}

void section_map_cleanup(struct section_map *map)
{
    shfree(map->first);
    shfree(map->split);
    shfree(map->clones);
    shfree(map->clone_counts);
    arrfree(map->items);
    EACH (object, map->objects)
        arrfree(object->neighbours);
    arrfree(map->objects);
    arena_cleanup(&map->arena);
}

char *known_object_name(const struct known_object *object)
{
    AUTO_FREE char *path = path_resolve(object->path);
    return object->member ? text_format("%s(%s)", path, object->member) : TAKE(path);
}

struct section_list {
    struct section_map *section_map;
    struct input_section *sections;
    struct name_map *seen;
};

static void add_section(struct section_list *list, struct input_section section)
{
    AUTO_FREE char *key =
        text_format("%s %s(%s)", section.name, section.path ?: "", section.member ?: "");
    if (name_map_add(&list->seen, arena_strdup(&list->section_map->arena, key)))
        arrput(list->sections, section);
}

static void add_guess(struct section_list *list, const char *prefix, const char *name,
                      size_t length)
{
    AUTO_FREE char *section = text_format("%s%.*s", prefix, (int)length, name);
    add_section(list, (struct input_section){arena_strdup(&list->section_map->arena, section)});
}

static void add_guesses(struct section_list *list, const char *name)
{
    static const char *const prefixes[] = {".text.", ".text.startup.", ".text.hot.", ".text.exit.",
                                           ".ltext."};
    static const char *const rare_prefixes[] = {".text.unlikely.", ".ltext.hot.",
                                                ".ltext.unlikely."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        add_guess(list, prefixes[i], name, strlen(name));

    // .text.unlikely.f holds either all of a cold f, or else f.cold, which may never have run.
    size_t parent = cold_parent_length(name);
    if (parent)
        add_guess(list, ".text.unlikely.", name, parent);
    if (list->section_map->knows_split_functions && shgeti(list->section_map->split, name) < 0)
        for (size_t i = 0; i < COUNT_OF(rare_prefixes); i++)
            add_guess(list, rare_prefixes[i], name, strlen(name));
    if (text_starts_with(name, "_GLOBAL__sub_I_")) // Clang keeps all of these in one section
        add_guess(list, ".text.startup", "", 0);
}

static void add_function_section(struct section_list *list, const struct mapped_function *mapped)
{
    const char *name = mapped->function.name, *section = mapped->function.section;
    const char *suffix = text_section_suffix(section);
    if (!suffix) // it is where the user wants it
        return;
    const struct known_object *object = &list->section_map->objects[mapped->object];
    if (mapped->is_from_form) {
        add_section(list, (struct input_section){section, object->path, object->member});
        return;
    }
    if (!has_shared_name(&mapped->function)) {
        add_section(list, (struct input_section){section});
        return;
    }
    AUTO_FREE char *prefix = text_format("%s%s", section, text_ends_with(section, ".") ? "" : ".");
    add_guess(list, prefix, name, cold_parent_length(name) ?: strlen(name));
    if (text_starts_with(suffix, ".startup")) // all of which runs
        add_section(list, (struct input_section){section});
    else if (!object->is_temporary) // or no other link could find it
        add_section(list, (struct input_section){section, object->path, object->member});
}

// A function's only clone keeps its place under any suffix. With others, the wildcard would take
// those too.
static void add_later_clones(struct section_list *list, const char *name)
{
    struct section_map *map = list->section_map;
    size_t length = clone_stem_length(name);
    AUTO_FREE char *section = text_format(".text.%.*s", (int)length, name);
    if (length && !map->has_lto && shget(map->clone_counts, section + strlen(".text.")) == 1 &&
        !is_shared_suffix(text_section_suffix(section)))
        arrput(list->sections, ((struct input_section){arena_strdup(&map->arena, section),
                                                       .has_any_suffix = true}));
}

struct input_section *sections_in_order(struct section_map *map, const char *const *names)
{
    struct section_list list = {.section_map = map};
    EACH (name, names) {
        size_t at = shget(map->first, *name);
        if (at == SIZE_MAX || map->has_lto)
            add_guesses(&list, *name);
        for (; at != SIZE_MAX; at = map->items[at].next)
            add_function_section(&list, &map->items[at]);
        add_later_clones(&list, *name);
    }
    shfree(list.seen);
    return list.sections;
}

char *linker_pattern(const char *text)
{
    char *pattern = must_strdup(text);
    for (char *at = pattern; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_.$-", *at))
            *at = '?';
    return pattern;
}

char *input_section_pattern(const struct input_section *section)
{
    char *pattern = linker_pattern(section->name);
    if (section->has_any_suffix)
        text_append(&pattern, ".*");
    return pattern;
}
