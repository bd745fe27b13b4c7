#include "link/name_set.h"

#include "base/path.h"
#include "base/text.h"
#include "import/fields.h"
#include "symbols/demangle.h"

#include <fnmatch.h>

enum {
    LIST_LIMIT = 512 << 20
};

static void add_name(struct name_set *set, const char *name)
{
    if (!*name || *name == '#' || shgeti(set->known, name) >= 0)
        return;
    name = arena_strdup(&set->arena, name);
    name_map_add(&set->known, name);
    arrput(set->names, name);
    if (strchr(name, '*'))
        arrput(set->patterns, name);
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
    return strchr(argument, '/') || text_ends_with(argument, ".txt") ||
           (strchr(argument, '.') && path_is_file(argument));
}

struct error *name_set_read(char *const *arguments, struct name_set *out)
{
    EACH (argument, arguments) {
        if (**argument == '@' || is_path(*argument)) {
            TRY(add_file(out, *argument + (**argument == '@')));
            continue;
        }
        AUTO_FREE char *copy = must_strdup(*argument);
        for (char *rest = copy, *name; (name = strsep(&rest, strchr(*argument, '(') ? "" : ","));)
            add_name(out, trim_blanks(name));
    }
    return NULL;
}

void name_set_cleanup(struct name_set *set)
{
    arrfree(set->names);
    arrfree(set->patterns);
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
