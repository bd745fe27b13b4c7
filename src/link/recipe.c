#include "link/recipe.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/build_systems/cmake.h"
#include "link/build_systems/makefile.h"
#include "link/check/summary.h"
#include "link/kept_link.h"

static char *lines_for(const struct build_system *system, const struct recipe_module *modules)
{
    if (system->recipe)
        return system->recipe(modules);
    EACH (module, modules)
        if (kept_link_needs_launcher(module->report) && !system->append_launcher)
            system = &build_system_shell;
    AUTO_FREE char *lines = recipe_lines(system, modules);
    return text_format("To keep the gain,%s", lines);
}

char *recipe_text(const char *build_command, const char *orders_folder,
                  const struct recipe_module *given)
{
    AUTO_ARRAY struct recipe_module *modules = NULL;
    bool needs_huddle = false, lacks_flag = false;
    EACH (module, given) {
        arrput(modules, *module);
        arrlast(modules).build_command = build_command;
        needs_huddle |= !module->linker->option;
        lacks_flag |= link_needs_function_sections(module->report);
    }
    AUTO_FREE char *lines =
        needs_huddle ? must_strdup("mold takes no order file. To keep the gain, build with:\n\n")
                     : lines_for(build_system_of(build_command, given->path), modules);
    AUTO_FREE char *folder = shell_quote(orders_folder);
    AUTO_STRINGS char **argv = shell_arguments(build_command);
    AUTO_FREE char *build = shell_join(argv);
    text_append(&lines, "%s    huddle relink --orders %s -- %s\n",
                needs_huddle ? "" : "\nOr leave it as it is, and build with:\n\n", folder, build);
    if (lacks_flag)
        text_append(&lines, "\nFrom clean, that also adds -ffunction-sections, so it puts more in "
                            "order than was measured.\n");
    return TAKE(lines);
}

void recipe_print_for_android(const char *module_name, const char *order_path)
{
    const char *target = text_after(module_name, "lib") ?: module_name;
    AUTO_FREE char *path = path_resolve(order_path);
    AUTO_FREE char *quoted = cmake_quoted(path);
    AUTO_STRINGS char **flags = linker_driver_flags(&linker_lld, path);
    AUTO_FREE char *words = make_words(flags);
    AUTO_FREE char *lines =
        text_format("\nFor the release build of %s, add to CMakeLists.txt:\n\n"
                    "    target_compile_options(%s PRIVATE -ffunction-sections)\n",
                    module_name, target);
    cmake_append_link_options(&lines, target, false, flags);
    text_append(&lines,
                "    set_property(TARGET %s APPEND PROPERTY LINK_DEPENDS %s)\n\n"
                "Or for ndk-build, to its module in Android.mk:\n\n"
                "    LOCAL_CFLAGS += -ffunction-sections\n"
                "    LOCAL_LDFLAGS += %s\n",
                target, quoted, words);
    terminal_put(stdout, lines);
}
