#include "import/names/grouping.h"

#include "base/files/path.h"
#include "base/text.h"

#include <ctype.h>

struct name_group {
    char *label;
    struct name_map *names; // with an arena of its own
};

// `libgame` of libgame.so.order, and `python3.11` of python3.11.linkorder.txt.
static char *label_of(const char *path)
{
    if (text_equal(path, "-") || path_is_inside(path, "/dev") || path_is_inside(path, "/proc"))
        return must_strdup("default");
    const char *name = path_name(path), *end = name + (*name != '\0');
    while (*end && !(*end == '.' && isalpha((unsigned char)end[1])))
        end++;
    return must_strndup(name, (size_t)(end - name));
}

// What follows the letters may only number the runs.
static bool are_other_libraries(const char *a, const char *b)
{
    if (!text_starts_with(a, "lib") || !text_starts_with(b, "lib"))
        return false;
    for (; isalpha((unsigned char)*a) || isalpha((unsigned char)*b); a++, b++)
        if (*a != *b)
            return true;
    return false;
}

bool is_called_after_other_library(const char *path, const char *binary_path)
{
    return are_other_libraries(path_name(path), path_name(binary_path));
}

static bool shares_a_name(struct name_group *group, const struct profile *profile)
{
    EACH (function, profile->functions)
        if (function->symbol.name_count && shgeti(group->names, function->symbol.names[0]) >= 0)
            return true;
    return false;
}

static struct name_group *group_for(struct import_session *session, const char *label,
                                    const struct profile *profile)
{
    bool is_dump = profile->mode && text_equal(profile->mode, DUMP_MODE);
    EACH (group, session->groups)
        if (!are_other_libraries(group->label, label) &&
            (!is_dump || shares_a_name(group, profile)))
            return group;
    struct name_group group = {must_strdup(label)};
    sh_new_arena(group.names);
    arrput(session->groups, group);
    return &arrlast(session->groups);
}

void label_unnamed_module(struct import_session *session, const char *path, struct profile *profile)
{
    size_t count = 0;
    EACH (module, profile->modules)
        count += module->is_unnamed;
    EACH (module, profile->modules) {
        if (!module->is_unnamed || count > 1) // a merge has told those apart already
            continue;
        AUTO_FREE char *label = *module->path ? must_strdup(module->path) : label_of(path);
        struct name_group *group = group_for(session, label, profile);
        module->path = arena_strdup(&profile->arena, group->label);
        EACH (function, profile->functions)
            if (function->symbol.name_count)
                name_map_add(&group->names, function->symbol.names[0]);
    }
}

void name_groups_cleanup(struct name_group **groups)
{
    EACH (group, *groups) {
        free(group->label);
        shfree(group->names);
    }
    arrfree(*groups);
}
