#include "link/build_systems/cmake.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/order_file.h"

// Those are the only targets whose objects go into another's link. Makefiles have no link.txt for
// them, and for Ninja there is a comment.
static bool is_object_library(const char *folder, const char *target, const uint8_t *ninja)
{
    AUTO_FREE char *makefile = path_join(folder, "build.make");
    AUTO_FREE char *link = path_join(folder, "link.txt");
    AUTO_FREE char *comment = text_format("OBJECT_LIBRARY target %s\n", target);
    return path_exists(makefile) ? !path_exists(link) : ninja && strstr((char *)ninja, comment);
}

// A target's file can have any name, but its objects are in CMakeFiles/TARGET.dir.
static char *cmake_target(const struct recipe_module *module)
{
    AUTO_FREE char *ninja_path = path_join(module->report->folder, "build.ninja");
    AUTO_ARRAY uint8_t *ninja = NULL;
    error_free(file_read(ninja_path, BUILD_FILE_LIMIT, &ninja));
    AUTO_STRINGS char **folders = NULL;
    EACH (input, module->report->inputs) {
        const char *start = strstr(*input, "/CMakeFiles/"),
                   *end = start ? strstr(start, ".dir/") : NULL;
        AUTO_FREE char *folder =
            end ? must_strndup(*input, (size_t)(end - *input) + strlen(".dir")) : NULL;
        if (folder)
            strings_add_once(&folders, folder);
    }
    EACH (folder, folders) {
        const char *name = path_name(*folder);
        AUTO_FREE char *target = must_strndup(name, strlen(name) - strlen(".dir"));
        if (!is_object_library(*folder, target, ninja))
            return TAKE(target);
    }
    AUTO_FREE char *stem = module_stem(module->path);
    bool is_library = path_is_library(module->path) && text_starts_with(stem, "lib");
    return must_strdup(stem + (is_library ? strlen("lib") : 0));
}

char *cmake_quoted(const char *text)
{
    AUTO_FREE char *inside = escaped(text, "\\\"$;", '\\');
    return text_format("\"%s\"", inside);
}

// CMake drops an option that it has seen before, unless that is one with its value.
void cmake_append_link_options(char **lines, const char *target, bool is_first, char **flags)
{
    text_append(lines, "    target_link_options(%s%s PRIVATE", target, is_first ? " BEFORE" : "");
    size_t pairs = 0;
    EACH (flag, flags) {
        bool is_repeated = text_equal(*flag, "-Xlinker") && pairs++ > 0;
        AUTO_FREE char *value = is_repeated ? shell_quote(*++flag) : NULL;
        AUTO_FREE char *pair = value ? text_format("SHELL:-Xlinker %s", value) : NULL;
        AUTO_FREE char *text = cmake_quoted(pair ?: *flag);
        text_append(lines, " %s", text);
    }
    text_append(lines, ")\n");
}

static void append_for_cmake(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *target = cmake_target(module);
    AUTO_ARRAY char **options = NULL;
    EACH (flag, flags)
        if (!text_equal(*flag, "-no-pie"))
            arrput(options, *flag);
    cmake_append_link_options(lines, target, flags_must_come_first(module), options);
    if (arrlen(options) < arrlen(flags)) // CMake's own -pie follows the options
        text_append(lines, "    set_property(TARGET %s APPEND PROPERTY LINK_LIBRARIES -no-pie)\n",
                    target);
}

static void append_launcher(char **lines, const struct recipe_module *module, char **words)
{
    AUTO_FREE char *target = cmake_target(module);
    AUTO_FREE char *list = NULL;
    EACH (word, words) {
        AUTO_FREE char *text = escaped(*word, "\\\"$;", '\\');
        text_append(&list, "%s%s", list ? ";" : "", text);
    }
    text_append(lines,
                "    set_target_properties(%1$s PROPERTIES C_LINKER_LAUNCHER \"%2$s\" "
                "CXX_LINKER_LAUNCHER \"%2$s\")  # CMake 3.21 or later\n",
                target, list);
}

static void compile_for_cmake(char **lines, const struct recipe_module *modules, const char *flags)
{
    (void)modules;
    text_append(lines, "    add_compile_options(%s)  # before the first target\n", flags);
}

static char *recipe(const struct recipe_module *modules)
{
    const struct build_system *system = &build_system_cmake;
    AUTO_FREE char *own = recipe_lines(system, modules);
    char *lines = text_format(
        "To keep the gain,%s\nOr, after find_package(huddle), for any linker:\n\n", own);
    EACH (module, modules) {
        AUTO_FREE char *path = portable_path(system, module->order_path);
        const char *inside = text_after(path, ROOT_MARK);
        AUTO_FREE char *file =
            inside ? text_format("\"%s%s\"", system->root, inside) : cmake_quoted(path);
        AUTO_FREE char *target = cmake_target(module);
        text_append(&lines, "    huddle_link_order(%s %s)\n", target, file);
    }
    return lines;
}

const struct build_system build_system_cmake = {
    .program = "cmake",
    .marker = "CMakeCache.txt",
    .project_file = "CMakeLists.txt",
    .root = "${CMAKE_SOURCE_DIR}",
    .place = "CMakeLists.txt",
    .append_compile = compile_for_cmake,
    .append_link = append_for_cmake,
    .append_launcher = append_launcher,
    .recipe = recipe,
};
