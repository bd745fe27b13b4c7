#include "link/name_set.h"

#include "base/files/path.h"
#include "base/text.h"
#include "import/formats/fields.h"
#include "symbols/demangle.h"

#include <fnmatch.h>

enum {
    LIST_LIMIT = 512 << 20
};

static bool is_wildcard(const char *name, const char *at)
{
    if (*at != '*')
        return false;
    const char *before = at;
    while (before > name && is_blank(before[-1]))
        before--;
    bool follows_type = before > name && !strchr("(<,:", before[-1]);
    return !follows_type || !at[1] || !strchr(",()>*& ", at[1]);
}

char *name_pattern(const char *name)
{
    AUTO_FREE char *pattern = must_calloc(2 * strlen(name) + 1, 1);
    bool is_glob = false;
    char *end = pattern;
    for (const char *at = name; *at; *end++ = *at++) {
        if (is_wildcard(name, at))
            is_glob = true;
        else if (strchr("*?[\\", *at))
            *end++ = '\\';
    }
    return is_glob ? TAKE(pattern) : NULL;
}

static void add_name(struct name_set *set, const char *name)
{
    if (!*name || *name == '#' || shgeti(set->known, name) >= 0)
        return;
    name = arena_strdup(&set->arena, name);
    name_map_add(&set->known, name);
    arrput(set->names, name);
    char *pattern = name_pattern(name);
    if (pattern)
        arrput(set->patterns, pattern);
}

static struct error *add_file(struct name_set *set, const char *path)
{
    CLEANUP(lines) struct lines lines = {0};
    TRY(lines_read(path, LIST_LIMIT, &lines));
    EACH (line, lines.items)
        add_name(set, line->text);
    return NULL;
}

// A program is often called as one of its functions is, so a path has to look like one.
static bool is_path(const char *argument)
{
    return (strchr(argument, '/') && !strstr(argument, "operator/")) ||
           text_ends_with(argument, ".txt") || (strchr(argument, '.') && path_is_file(argument));
}

struct error *name_set_read(char *const *arguments, struct name_set *out)
{
    EACH (argument, arguments) {
        if (**argument == '@' || is_path(*argument)) {
            TRY(add_file(out, *argument + (**argument == '@')));
            continue;
        }
        AUTO_FREE char *copy = must_strdup(*argument);
        char *name = copy;
        for (char *comma; (comma = find_outside_brackets(name, ',')); name = comma + 1) {
            *comma = '\0';
            add_name(out, trim_blanks(name));
        }
        add_name(out, trim_blanks(name));
    }
    return NULL;
}

void name_set_cleanup(struct name_set *set)
{
    arrfree(set->names);
    strings_cleanup(&set->patterns);
    shfree(set->known);
    arena_cleanup(&set->arena);
}

bool name_set_has(struct name_set *set, const char *name)
{
    if (!set->names)
        return false;
    AUTO_FREE char *full = demangle(name);
    AUTO_FREE char *brief = demangle_without_parameters(name);
    const char *spellings[] = {name, full, brief};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (shgeti(set->known, spellings[i]) >= 0)
            return true;
        EACH (pattern, set->patterns)
            if (fnmatch(*pattern, spellings[i], 0) == 0)
                return true;
    }
    return false;
}
