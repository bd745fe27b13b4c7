#include "link/libtool.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/order_file.h"

#include <string.h>

static char *face_name(const char *path)
{
    const char *name = path_name(path);
    if (text_ends_with(name, ".o") || text_ends_with(name, ".a"))
        return text_format("%.*sl%c", (int)strlen(name) - 1, name, name[strlen(name) - 1]);
    AUTO_FREE char *stem = module_stem(path);
    return path_is_library(name) ? text_format("%s.la", stem) : must_strdup(name);
}

char *libtool_face_of(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    bool is_hidden = text_equal(path_name(folder), ".libs");
    if (!is_hidden && !text_ends_with(path, ".o")) // objects for static libraries lie in the open
        return NULL;
    AUTO_FREE char *above = is_hidden ? path_folder(folder) : must_strdup(folder);
    AUTO_FREE char *name = face_name(path);
    AUTO_FREE char *face = path_join(above, name);
    return path_is_file(face) ? TAKE(face) : NULL;
}
