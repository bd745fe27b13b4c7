#include "link/build_systems/build_system.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/kept_link.h"

char *folder_above_with(const char *path, const char *marker)
{
    AUTO_FREE char *folder = must_strdup(path);
    for (char *slash; marker && (slash = strrchr(folder, '/')) != folder;) {
        *slash = '\0';
        AUTO_FREE char *file = path_join(folder, marker);
        if (path_exists(file))
            return TAKE(folder);
    }
    return NULL;
}

bool file_mentions(const char *folder, const char *name, const char *word)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_ARRAY uint8_t *text = NULL;
    return succeeded(file_read(path, BUILD_FILE_LIMIT, &text)) && text &&
           memmem(text, arrlenu(text), word, strlen(word));
}

char *escaped(const char *text, const char *special, char escape)
{
    char *out = must_calloc(2 * strlen(text) + 1, 1);
    for (char *end = out; *text; text++) {
        if (strchr(special, *text))
            *end++ = escape;
        *end++ = *text;
    }
    return out;
}

const struct build_system *build_system_of(const char *command, const char *module)
{
    static const struct build_system *const systems[] = {
        &build_system_cargo, &build_system_cmake, &build_system_meson, &build_system_automake,
        &build_system_make};
    AUTO_STRINGS char **words = shell_split(command);
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        AUTO_FREE char *marked = folder_above_with(module, systems[i]->marker);
        if (marked)
            return systems[i];
        EACH (word, words)
            if (text_equal(path_name(*word), systems[i]->program))
                return systems[i];
    }
    return &build_system_shell;
}

// One that needs quoting stays absolute, as the root's expression could not stand inside the
// quotes. So does one with a comma, at which -Wl would split it.
char *portable_path(const struct build_system *system, const char *path)
{
    const char *relative = path_short(path);
    AUTO_FREE char *quoted = shell_quote(relative);
    bool is_portable = system->project_file && path_exists(system->project_file) &&
                       *relative != '/' && text_equal(quoted, relative) && !strchr(path, ',');
    return is_portable ? text_format(ROOT_MARK "/%s", relative) : must_strdup(path);
}

// What leads from a build file's own folder to the folder that huddle runs in.
static char *way_to_root(const char *folder)
{
    AUTO_FREE char *here = path_resolve(".");
    char *way = must_strdup("");
    AUTO_FREE char *common = must_strdup(folder);
    while (!path_is_inside(here, common)) {
        AUTO_FREE char *inner = common;
        common = path_folder(inner);
        text_append(&way, "/..");
    }
    const char *down = text_equal(common, "/") ? here : here + strlen(common);
    AUTO_FREE char *quoted = *down ? shell_quote(down) : NULL;
    text_append(&way, "%s", quoted ?: "");
    return way;
}

char *with_way_to_root(const char *text, const char *folder)
{
    AUTO_FREE char *way = way_to_root(folder);
    AUTO_FREE char *root = text_format(ROOT_MARK "%s", way);
    return text_replace(text, ROOT_MARK, root);
}

bool flags_must_come_first(const struct recipe_module *module)
{
    return module->linker == &linker_gnu_ld && module->report->has_own_script;
}

// Flags name functions exactly, and so would lose those whose hashes or counters change.
static bool has_launcher(const struct build_system *system, const struct link_report *report)
{
    return kept_link_needs_launcher(report) ||
           (report->names_can_change && system->append_launcher);
}

static void append_module(char **lines, const struct build_system *system,
                          const struct recipe_module *module)
{
    AUTO_FREE char *path = portable_path(system, module->order_path);
    bool has_flags = !has_launcher(system, module->report);
    AUTO_STRINGS char **words =
        has_flags ? kept_link_flags(module->report, path) : kept_link_launcher(path);
    AUTO_FREE char *text = NULL;
    (has_flags ? system->append_link : system->append_launcher)(&text, module, words);
    AUTO_FREE char *rooted = text_replace(text, ROOT_MARK, system->root ?: ROOT_MARK);
    text_append(lines, "%s", rooted);
}

// Where the flags go among those that the build has already. The launcher sees to that itself.
static void append_placing(char **lines, const struct build_system *system,
                           const struct recipe_module *module)
{
    const struct link_report *report = module->report;
    const char *name = path_name(module->path);
    bool has_flags = !has_launcher(system, report);
    if (has_flags && flags_must_come_first(module))
        text_append(lines, "\nFor %s, that flag must come before your own linker script.\n", name);
    AUTO_FREE char *conflicts = text_list(report->conflicts, 3);
    if (has_flags && report->conflicts)
        text_append(lines, "\nFor %s, those flags must come after your %s, which they undo.\n",
                    name, conflicts);
    if (has_flags && report->applied.set & TECHNIQUE_BIT(TECHNIQUE_NO_PIE))
        text_append(lines, "\nFor %s, -no-pie must come after any -pie of your own.\n", name);
    if (has_flags && report->names_can_change)
        text_append(lines, "\nFor %s, those flags lose a function whose hash or suffix changes.\n",
                    name);
    if (path_exists(report->own_order))
        text_append(lines, "\nFor %s, they take the place of the flags that pass %s now.\n", name,
                    path_short(report->own_order));
    if (path_exists(report->launcher_order))
        text_append(lines, "\nFor %s, the build's link-in-order does that already, %s %s.\n", name,
                    path_same_file(report->launcher_order, module->order_path)
                        ? "with"
                        : "once you point it at",
                    path_short(module->order_path));
}

static char *compile_flags(const struct recipe_module *modules)
{
    bool functions = false, data = false;
    EACH (module, modules) {
        functions |= module->report->needs_function_flag;
        data |= module->report->needs_data_flag;
    }
    return text_format("%s%s%s", functions ? "-ffunction-sections" : "",
                       functions && data ? " " : "", data ? "-fdata-sections" : "");
}

char *recipe_lines(const struct build_system *system, const struct recipe_module *modules)
{
    char *lines = text_format(" add this to %s:\n\n", system->place);
    AUTO_FREE char *flags = compile_flags(modules);
    if (*flags && system->append_compile)
        system->append_compile(&lines, modules, flags);
    EACH (module, modules)
        append_module(&lines, system, module);
    EACH (module, modules)
        append_placing(&lines, system, module);
    return lines;
}
