#include "symbols/macho/bundle.h"

#include "base/files/path.h"
#include "base/text.h"

#include <string.h>

static void keep_first(const char *path, const struct stat *info, void *first)
{
    (void)info;
    if (!*(char **)first && *path_name(path) != '.')
        *(char **)first = must_strdup(path);
}

char *macho_file_in_bundle(const char *folder)
{
    AUTO_FREE char *debug_folder = path_join(folder, "Contents/Resources/DWARF");
    char *file = NULL;
    if (path_is_folder(debug_folder))
        folder_walk(debug_folder, keep_first, &file);
    AUTO_FREE char *bundle = path_resolve(folder);
    const char *name = path_name(bundle), *extension = strrchr(name, '.') ?: "";
    if (file || !TEXT_IS_ANY(extension, ".app", ".appex", ".framework", ".bundle"))
        return file;
    AUTO_FREE char *mac_folder = path_join(folder, "Contents/MacOS");
    AUTO_FREE char *stem = must_strndup(name, (size_t)(extension - name));
    AUTO_FREE char *program = path_join(path_is_folder(mac_folder) ? mac_folder : folder, stem);
    return path_is_file(program) ? TAKE(program) : NULL;
}
