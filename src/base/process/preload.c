#include "base/process/preload.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"

#include <string.h>

struct error *preload_find(const char *name, char **out)
{
    AUTO_FREE char *self = path_resolve("/proc/self/exe");
    AUTO_FREE char *folder = path_folder(self);
    static const char *const places[] = {"", "../lib/huddle/"}; // as built, and as installed
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *path = text_format("%s/%s%s", folder, places[i], name);
        if (path_is_file(path)) {
            *out = TAKE(path);
            return NULL;
        }
    }
    return error_hint(error_new("%s is missing from %s", name, folder),
                      "keep it beside huddle, or build or install huddle again");
}

bool preload_path_fits(const char *path)
{
    return !strpbrk(path, " :$");
}

char *setting_with_first(const char *variable, const char *first, const char *usual)
{
    const char *rest = getenv(variable);
    rest = rest && *rest ? rest : usual;
    return text_format("%s=%s%s%s", variable, first, rest ? ":" : "", rest ? rest : "");
}

void preload_add(char ***environment, const char *path)
{
    arrput(*environment, setting_with_first("LD_PRELOAD", path, NULL));
    // A program built with AddressSanitizer otherwise refuses to start behind another library.
    arrput(*environment, setting_with_first("ASAN_OPTIONS", "verify_asan_link_order=0", NULL));
}
