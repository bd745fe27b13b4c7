#include "link/linkers/earlier_form.h"

#include "base/text.h"
#include "symbols/demangle.h"

struct form_line {
    const char *section;
    const char *object; // or NULL
    const char *owner;  // the function that it is there for
};

struct form_reader {
    struct name_map *listed; // by the pattern of a name: its place in the order
    struct name_map *others; // a set, of the patterns of all other functions
    struct arena arena;
};

static const char *pattern_of(struct form_reader *reader, const char *name, size_t length)
{
    AUTO_FREE char *part = must_strndup(name, length);
    AUTO_FREE char *pattern = linker_pattern(part);
    return arena_strdup(&reader->arena, pattern);
}

// `SECTION`, `*(SECTION)`, `*/OBJECT(SECTION)` or `*ARCHIVE:OBJECT(SECTION)`.
static bool split_line(struct arena *arena, const char *text, struct form_line *out)
{
    const char *open = *text == '*' ? strchr(text, '(') : NULL;
    const char *section = open ? open + 1 : text, *object = text + strspn(text, "*/");
    out->section = arena_strndup(arena, section, strcspn(section, ")"));
    out->object =
        open && open > object ? arena_strndup(arena, object, (size_t)(open - object)) : NULL;
    return text_section_suffix(out->section) && !strpbrk(out->section, " *");
}

// Looks the section up by each name that may follow its prefix, as in .text.startup.main.
static ptrdiff_t find_by_section(struct name_map **map, const char *section)
{
    static const char *const kinds[] = {".", ".startup.", ".hot.", ".exit.", ".unlikely."};
    ptrdiff_t at = shgeti(*map, section);
    for (size_t i = 0; i < COUNT_OF(kinds) && at < 0; i++) {
        const char *name = text_after(text_section_suffix(section), kinds[i]);
        at = name ? shgeti(*map, name) : -1;
    }
    return at;
}

static void note_names(struct form_reader *reader, const char *const *earlier,
                       const char *const *names, const struct binary *build)
{
    EACH (name, names) {
        size_t place = (size_t)(name - names), parent = cold_parent_length(*name);
        shput(reader->listed, pattern_of(reader, *name, strlen(*name)), place);
        AUTO_FREE char *cold =
            parent ? text_format(".text.unlikely.%s", pattern_of(reader, *name, parent)) : NULL;
        if (cold)
            shput(reader->listed, arena_strdup(&reader->arena, cold), place);
    }
    EACH (name, earlier)
        name_map_add(&reader->others,
                     pattern_of(reader, *name, cold_parent_length(*name) ?: strlen(*name)));
    EACH (function, build ? build->functions : NULL)
        for (uint32_t i = 0; i < function->name_count; i++)
            name_map_add(&reader->others,
                         pattern_of(reader, function->names[i], strlen(function->names[i])));
}

// A section that is named after no function, such as an object's .text, stays with the one before.
static struct form_line *lines_still_wanted(struct form_reader *reader, const struct lines *form,
                                            const char *const *names)
{
    struct form_line *wanted = NULL;
    const char *owner = names[0];
    EACH (text, form->items) {
        struct form_line line;
        if (!split_line(&reader->arena, text->text, &line))
            continue;
        ptrdiff_t at = find_by_section(&reader->listed, line.section);
        line.owner = owner = at < 0 ? owner : names[reader->listed[at].value];
        if (at >= 0 || find_by_section(&reader->others, line.section) < 0)
            arrput(wanted, line);
    }
    return wanted;
}

// An alias has no line of its own. With no section's name, it gets none again.
static void add_aliases(struct form_line **lines, struct name_map **owners,
                        const struct binary *build)
{
    EACH (function, build ? build->functions : NULL) {
        bool has_line = false;
        for (uint32_t i = 0; i < function->name_count; i++)
            has_line |= shgeti(*owners, function->names[i]) >= 0;
        for (uint32_t i = 0; has_line && i < function->name_count; i++)
            if (name_map_add(owners, function->names[i]))
                arrput(*lines, ((struct form_line){"", .owner = function->names[i]}));
    }
}

static void map_line(struct section_map *map, const struct form_line *line)
{
    struct known_object object = {0};
    if (line->object) {
        size_t length = strcspn(line->object, ":");
        object.path = arena_strndup(&map->arena, line->object, length);
        object.member =
            line->object[length] ? arena_strdup(&map->arena, line->object + length + 1) : NULL;
    }
    struct mapped_function mapped = {
        {.name = line->owner, .section = arena_strdup(&map->arena, line->section)},
        arrlenu(map->objects),
        shget(map->first, line->owner),
        .is_from_form = true,
    };
    shput(map->first, line->owner, arrlenu(map->items));
    arrput(map->items, mapped);
    arrput(map->objects, object);
}

struct section_map section_map_from_form(const struct lines *form, const char *const *earlier,
                                         const char *const *names, const struct binary *build)
{
    struct form_reader reader = {0};
    note_names(&reader, earlier, names, build);
    AUTO_ARRAY struct form_line *lines = lines_still_wanted(&reader, form, names);
    AUTO_MAP struct name_map *owners = NULL;
    EACH (line, lines)
        name_map_add(&owners, line->owner);
    add_aliases(&lines, &owners, build);

    AUTO_ARRAY const char **new_names = NULL;
    EACH (name, names)
        if (shgeti(owners, *name) < 0)
            arrput(new_names, *name);
    struct section_map map = section_map_for(new_names, build);
    if (build && new_names)
        section_map_search_nearby(&map, build);
    map.has_lto = false; // or every name would get guesses, and not only those that are not found
    for (size_t i = arrlenu(lines); i-- > 0;)
        map_line(&map, &lines[i]);
    shfree(reader.listed);
    shfree(reader.others);
    arena_cleanup(&reader.arena);
    return map;
}
