// For any other build, the lines are said in words.
#include "base/process/shell.h"
#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"

static void append_for_shell(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    text_append(lines, "    when linking %s: %s\n", path_name(module->path), words);
}

static void append_launcher(char **lines, const struct recipe_module *module, char **words)
{
    AUTO_FREE char *text = shell_join_array(words);
    text_append(lines, "    in front of the compiler that links %s: %s\n", path_name(module->path),
                text);
}

static void compile_for_shell(char **lines, const struct recipe_module *modules, const char *flags)
{
    (void)modules;
    text_append(lines, "    when compiling: %s\n", flags);
}

const struct build_system build_system_shell = {
    .place = "your build",
    .append_compile = compile_for_shell,
    .append_link = append_for_shell,
    .append_launcher = append_launcher,
};
