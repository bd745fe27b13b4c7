#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"

static void compile_for_meson(char **lines, const struct recipe_module *modules, const char *flags)
{
    bool has_subprojects = false;
    EACH (module, modules)
        EACH (input, module->report->inputs)
            has_subprojects |= strstr(path_short(*input), "/subprojects/") != NULL;
    AUTO_FREE char *list = text_replace(flags, " ", "', '");
    text_append(lines, "    add_%s_arguments('%s', language: ['c', 'cpp'])\n",
                has_subprojects ? "global" : "project", list);
}

static void append_for_meson(char **lines, const struct recipe_module *module, char **flags)
{
    text_append(lines, "    link_args: [");
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\'", '\\');
        text_append(lines, "%s'%s'", flag == flags ? "" : ", ", text);
    }
    text_append(lines, "],  # in the target for %s\n", path_name(module->path));
}

const struct build_system build_system_meson = {
    .program = "meson",
    .marker = "meson-private",
    .project_file = "meson.build",
    .root = "' + meson.project_source_root() + '",
    .place = "meson.build",
    .append_compile = compile_for_meson,
    .append_link = append_for_meson,
};
