#include "cli/recipe.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/order_file.h"

struct build_system {
    const char *program; // in the build command
    const char *marker;  // a file in its build folder, or NULL
    const char *place;   // where the lines go
    const char *compile; // what adds -ffunction-sections, or NULL
    void (*append_link)(char **lines, const char *path, char **flags);
};

static char *escaped(const char *text, const char *special, char escape)
{
    char *out = must_calloc(2 * strlen(text) + 1, 1);
    for (char *end = out; *text; text++) {
        if (strchr(special, *text))
            *end++ = escape;
        *end++ = *text;
    }
    return out;
}

static char *target_name(const char *path)
{
    AUTO_FREE char *stem = module_stem(path);
    bool is_library = strstr(path_name(path), ".so") && text_starts_with(stem, "lib");
    return must_strdup(stem + (is_library ? strlen("lib") : 0));
}

static void append_for_cmake(char **lines, const char *path, char **flags)
{
    AUTO_FREE char *target = target_name(path);
    text_append(lines, "    target_link_options(%s PRIVATE", target);
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\\"$;", '\\');
        text_append(lines, " \"%s\"", text);
    }
    text_append(lines, ")\n");
}

static void append_for_meson(char **lines, const char *path, char **flags)
{
    text_append(lines, "    link_args: [");
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\'", '\\');
        text_append(lines, "%s'%s'", flag == flags ? "" : ", ", text);
    }
    text_append(lines, "],  # in the target for %s\n", path_name(path));
}

static void append_for_cargo(char **lines, const char *path, char **flags)
{
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\\"", '\\');
        if (strstr(path_name(path), ".so"))
            text_append(lines, "    println!(\"cargo:rustc-cdylib-link-arg={}\", \"%s\");\n", text);
        else
            text_append(lines, "    println!(\"cargo:rustc-link-arg-bin=%s={}\", \"%s\");\n",
                        path_name(path), text);
    }
}

static void append_for_make(char **lines, const char *path, char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    AUTO_FREE char *no_variables = escaped(words, "$", '$');
    AUTO_FREE char *no_comments = escaped(no_variables, "#", '\\');
    AUTO_FREE char *target = escaped(path_short(path), " #:", '\\');
    text_append(lines, "    %s: private LDFLAGS += %s\n", target, no_comments);
}

static void append_for_shell(char **lines, const char *path, char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    text_append(lines, "    when linking %s: %s\n", path_name(path), words);
}

static const struct build_system systems[] = {
    {"cargo", ".cargo-lock", "main() in build.rs", NULL, append_for_cargo},
    {"cmake", "CMakeCache.txt", "CMakeLists.txt",
     "add_compile_options(-ffunction-sections)  # before the first target", append_for_cmake},
    {"meson", "meson-private", "meson.build",
     "add_project_arguments('-ffunction-sections', language: ['c', 'cpp'])", append_for_meson},
    {"make", NULL, "the Makefile, if its rules use these variables",
     "CFLAGS += -ffunction-sections\n    CXXFLAGS += -ffunction-sections", append_for_make},
};
static const struct build_system any_system = {
    .place = "your build",
    .compile = "when compiling: -ffunction-sections",
    .append_link = append_for_shell,
};

static bool is_below_marker(const char *path, const char *marker)
{
    AUTO_FREE char *folder = must_strdup(path);
    for (char *slash; marker && (slash = strrchr(folder, '/')) != folder;) {
        *slash = '\0';
        AUTO_FREE char *file = path_join(folder, marker);
        if (path_exists(file))
            return true;
    }
    return false;
}

static const struct build_system *build_system_of(const char *command, const char *module)
{
    AUTO_STRINGS char **words = shell_split(command);
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (is_below_marker(module, systems[i].marker))
            return &systems[i];
        EACH (word, words)
            if (text_equal(path_name(*word), systems[i].program))
                return &systems[i];
    }
    return &any_system;
}

static char *lines_for(const struct build_system *system, const struct recipe_module *modules)
{
    char *lines = text_format("To keep the gain, add this to %s:\n\n", system->place);
    if (system->compile)
        text_append(&lines, "    %s\n", system->compile);
    EACH (module, modules) {
        AUTO_STRINGS char **flags = linker_driver_flags(module->linker, module->form_path);
        system->append_link(&lines, module->path, flags);
    }
    return lines;
}

void recipe_print(const char *build_command, const char *orders_folder,
                  const struct recipe_module *modules)
{
    bool needs_huddle = false;
    EACH (module, modules)
        needs_huddle |= !module->linker->option;
    AUTO_FREE char *lines =
        needs_huddle ? must_strdup("mold takes no order file. To keep the gain, build with:\n\n")
                     : lines_for(build_system_of(build_command, modules[0].path), modules);
    AUTO_FREE char *folder = shell_quote(orders_folder);
    AUTO_STRINGS char **argv = shell_arguments(build_command);
    AUTO_FREE char *build = shell_join(argv);
    text_append(&lines, "%s    huddle relink --orders %s -- %s\n",
                needs_huddle ? "" : "\nOr leave it as it is, and build with:\n\n", folder, build);
    terminal_put(stdout, lines);
}
