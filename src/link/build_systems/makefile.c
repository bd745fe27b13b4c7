#include "link/build_systems/makefile.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/libtool.h"

#include <dirent.h>

char *make_words(char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    AUTO_FREE char *no_variables = escaped(words, "$", '$');
    return escaped(no_variables, "#", '\\');
}

char *makefile_folder(const struct recipe_module *module)
{
    AUTO_FREE char *makefile = path_join(module->report->folder, "Makefile");
    return path_resolve(path_exists(makefile) ? module->report->folder : ".");
}

// For an output folder that is a link to another disk. NULL if none of the folder's leads there.
static char *way_through_link(const char *folder, const char *path)
{
    DIR *entries = opendir(folder);
    char *way = NULL;
    for (struct dirent *entry; entries && !way && (entry = readdir(entries));) {
        AUTO_FREE char *link = path_join(folder, entry->d_name);
        AUTO_FREE char *place = entry->d_type == DT_LNK ? path_resolve(link) : NULL;
        if (place && path_is_folder(place) && path_is_inside(path, place))
            way = text_format("%s%s", entry->d_name, path + strlen(place));
    }
    if (entries)
        closedir(entries);
    return way;
}

char *make_target(const char *folder, const char *file)
{
    AUTO_FREE char *face = libtool_face_of(file);
    const char *path = face ?: file;
    bool is_below = path_is_inside(path, folder) && !text_equal(folder, "/");
    if (is_below)
        return must_strdup(path + strlen(folder) + 1);
    return way_through_link(folder, path) ?: must_strdup(path);
}

// Of the Makefiles other than the module's own that make its objects.
static char **other_makefile_folders(const struct recipe_module *module, const char *own)
{
    AUTO_FREE char *here = path_resolve(".");
    char **folders = NULL;
    EACH (input, module->report->inputs) {
        AUTO_FREE char *folder = folder_above_with(*input, "Makefile");
        if (folder && path_is_inside(folder, here) && !text_equal(folder, own))
            strings_add_once(&folders, folder);
    }
    return folders;
}

void append_other_makefiles(char **lines, const struct recipe_module *modules, const char *file)
{
    AUTO_FREE char *own = makefile_folder(modules);
    AUTO_STRINGS char **others = NULL;
    EACH (module, modules) {
        AUTO_STRINGS char **folders = other_makefile_folders(module, own);
        EACH (folder, folders) {
            AUTO_FREE char *path = path_join(*folder, file);
            strings_add_once(&others, path_short(path));
        }
    }
    EACH (other, others)
        text_append(lines, "    # the same also in %s\n", *other);
}
