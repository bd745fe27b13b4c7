#include "gate/build_command.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/manifest.h"

static char *usual_command(const char *module)
{
    AUTO_FREE char *profile = folder_above_with(module, build_system_cargo.marker);
    if (profile)
        return path_same_file(profile, "target/release") ? must_strdup("cargo build --release")
                                                         : NULL;
    static const struct {
        const char *marker, *here, *elsewhere;
    } tools[] = {{"CMakeCache.txt", "cmake --build .", "cmake --build"},
                 {"build.ninja", "ninja", "ninja -C"},
                 {"config.status", "make", "make -C"}};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        AUTO_FREE char *folder = folder_above_with(module, tools[i].marker);
        if (!folder)
            continue;
        AUTO_FREE char *quoted = shell_quote(path_short(folder));
        return path_same_file(folder, ".") ? must_strdup(tools[i].here)
                                           : text_format("%s %s", tools[i].elsewhere, quoted);
    }
    return path_exists("Makefile") && *path_short(module) != '/' ? must_strdup("make") : NULL;
}

char *build_command_for(const char *folder, const char *module)
{
    char *noted = NULL;
    AUTO_FREE char *absolute = path_resolve(module);
    return manifest_build(folder, &noted) ? noted : usual_command(absolute);
}
