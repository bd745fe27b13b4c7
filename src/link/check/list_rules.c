#include "link/check/list_rules.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <fnmatch.h>

#define NOWHERE SIZE_MAX

enum {
    EXAMPLES_SHOWN = 5
};

// The first line that answers to each spelling.
static struct name_map *lines_by_spelling(const char *const *names)
{
    struct name_map *lines = NULL;
    sh_new_arena(lines);
    shdefault(lines, NOWHERE);
    for (size_t i = arrlenu(names); i-- > 0;) {
        AUTO_FREE char *full = demangle(names[i]);
        AUTO_FREE char *brief = demangle_without_parameters(names[i]);
        shput(lines, brief, i);
        shput(lines, full, i);
    }
    for (size_t i = 0; i < arrlenu(names); i++)
        shput(lines, names[i], i);
    return lines;
}

static size_t line_of(struct name_map *lines, const char *wanted)
{
    size_t line = shget(lines, wanted);
    AUTO_FREE char *pattern = line == NOWHERE ? name_pattern(wanted) : NULL;
    if (pattern)
        for (ptrdiff_t i = 0; i < shlen(lines); i++)
            if (fnmatch(pattern, lines[i].key, 0) == 0)
                line = MIN(line, lines[i].value);
    return line;
}

static void note_names(char ***broken, const char *complaint, const char **names)
{
    AUTO_FREE char *list = text_list((char **)names, EXAMPLES_SHOWN);
    if (names)
        arrput(*broken, text_format("%s: %s", complaint, list));
    arrfree(names);
}

static void check_partial_order(const struct name_set *partial, struct name_map *lines,
                                char ***broken)
{
    const char *previous = NULL;
    EACH (name, partial->names) {
        if (line_of(lines, *name) == NOWHERE)
            continue;
        if (previous && line_of(lines, *name) < line_of(lines, previous)) {
            arrput(*broken,
                   text_format("it has %s before %s, against the partial order", *name, previous));
            return;
        }
        previous = *name;
    }
}

char **list_rules_broken(struct list_rules *rules, const char *const *names)
{
    AUTO_MAP struct name_map *lines = lines_by_spelling(names);
    const char **denied = NULL, **lacking = NULL;
    EACH (name, names)
        if (name_set_has(&rules->denied, *name))
            arrput(denied, *name);
    EACH (name, rules->allowed.names)
        if (line_of(lines, *name) == NOWHERE && !name_set_has(&rules->denied, *name))
            arrput(lacking, *name);

    char **broken = NULL;
    note_names(&broken, "it has names of the deny list", denied);
    note_names(&broken, "it lacks names of the allow list", lacking);
    check_partial_order(&rules->partial, lines, &broken);
    if (arrlenu(names) < rules->least_count)
        arrput(broken,
               text_format("it has %s name%s, and the least is %s", text_count(arrlenu(names)).text,
                           plural(arrlenu(names)), text_count(rules->least_count).text));
    return broken;
}

void list_rules_cleanup(struct list_rules *rules)
{
    name_set_cleanup(&rules->allowed);
    name_set_cleanup(&rules->denied);
    name_set_cleanup(&rules->partial);
}
