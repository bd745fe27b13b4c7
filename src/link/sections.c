#include "link/sections.h"

#include "base/path.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <ctype.h>

struct homes homes_wanted(const char *const *names, const struct binary *build)
{
    struct homes homes = {.knows_split_functions = build != NULL};
    shdefault(homes.first, SIZE_MAX);
    EACH (name, names)
        shput(homes.first, *name, SIZE_MAX);
    for (size_t i = 0; build && i < arrlenu(build->functions); i++) {
        const struct function *function = &build->functions[i];
        size_t length = function->name_count ? cold_parent_length(function->names[0]) : 0;
        if (length)
            name_map_add(&homes.split, arena_strndup(&homes.arena, function->names[0], length));
    }
    return homes;
}

static void add_home(const struct object_function *function, void *context)
{
    struct homes *homes = context;
    ptrdiff_t wanted = shgeti(homes->first, function->name);
    if (wanted < 0)
        return;
    struct home home = {
        .function = homes->first[wanted].key,
        .section = arena_strdup(&homes->arena, function->section),
        .path = arena_strdup(&homes->arena, function->path),
        .member = function->member ? arena_strdup(&homes->arena, function->member) : NULL,
        .next = homes->first[wanted].value,
    };
    homes->first[wanted].value = arrlenu(homes->items);
    arrput(homes->items, home);
}

enum input_kind homes_search(struct homes *homes, const char *path)
{
    size_t before = arrlenu(homes->items);
    enum input_kind kind = object_scan(path, add_home, homes);
    for (size_t i = before; kind == INPUT_LTO && i < arrlenu(homes->items); i++)
        shput(homes->first, homes->items[i].function, SIZE_MAX); // a fat object's code is not used
    return kind;
}

void homes_cleanup(struct homes *homes)
{
    shfree(homes->first);
    shfree(homes->split);
    arrfree(homes->items);
    arena_cleanup(&homes->arena);
}

// Code that a profile or an attribute marks as hot or cold has sections of its own, just as shared.
bool home_is_shared_text(const struct home *home)
{
    const char *suffix = text_after(home->section, ".text.");
    if (!suffix)
        return text_equal(home->section, ".text");
    return TEXT_IS_ANY(suffix, "hot", "hot.", "unlikely", "unlikely.") &&
           !text_equal(suffix, home->function ?: "");
}

char *home_object_name(const struct home *home)
{
    AUTO_FREE char *path = path_resolve(home->path);
    return home->member ? text_format("%s(%s)", path, home->member) : TAKE(path);
}

struct section_list {
    struct homes *homes;
    struct home *sections;
    struct name_map *seen;
};

static void add_section(struct section_list *list, struct home home)
{
    AUTO_FREE char *key = home.path
                              ? text_format("%s(%s)", home.path, home.member ? home.member : "")
                              : must_strdup(home.section);
    if (name_map_add(&list->seen, arena_strdup(&list->homes->arena, key)))
        arrput(list->sections, home);
}

static void add_guess(struct section_list *list, const char *prefix, const char *name,
                      size_t length)
{
    AUTO_FREE char *section = text_format("%s%.*s", prefix, (int)length, name);
    add_section(list, (struct home){.section = arena_strdup(&list->homes->arena, section)});
}

static void add_guesses(struct section_list *list, const char *name)
{
    static const char *const prefixes[] = {".text.", ".text.startup.", ".text.hot.", ".text.exit."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        add_guess(list, prefixes[i], name, strlen(name));

    // .text.unlikely.f holds either all of a cold f, or else f.cold, which may never have run.
    size_t parent = cold_parent_length(name);
    if (parent)
        add_guess(list, ".text.unlikely.", name, parent);
    if (list->homes->knows_split_functions && shgeti(list->homes->split, name) < 0)
        add_guess(list, ".text.unlikely.", name, strlen(name));
    if (text_starts_with(name, "_GLOBAL__sub_I_")) // Clang keeps all of these in one section
        add_guess(list, ".text.startup", "", 0);
}

struct home *sections_in_order(struct homes *homes, const char *const *names)
{
    struct section_list list = {.homes = homes};
    EACH (name, names) {
        size_t at = shget(homes->first, *name);
        if (at == SIZE_MAX)
            add_guesses(&list, *name);
        for (; at != SIZE_MAX; at = homes->items[at].next) {
            struct home home = homes->items[at];
            if (!home_is_shared_text(&home))
                home.path = home.member = NULL;
            if (text_starts_with(home.section, ".text")) // others are where the user wants them
                add_section(&list, home);
        }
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
