#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/build_systems/makefile.h"
#include "link/libtool.h"

#include <fnmatch.h>

// The first of the `compilers` that the Makefile's own rules link with, or compile with; or NULL.
static const char *compiler_in_rules(const char *makefile, bool links, const char *const *compilers)
{
    AUTO_FREE char *text = must_strdup(makefile);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        bool compiles = strstr(line, " -c ") || text_ends_with(line, " -c");
        if (!strpbrk(line, "\t;") || compiles == links)
            continue;
        for (const char *const *compiler = compilers; *compiler; compiler++) {
            AUTO_FREE char *pattern = text_format("*$[({]%s[)}]*", *compiler);
            if (fnmatch(pattern, line, 0) == 0)
                return *compiler;
        }
    }
    return NULL;
}

// Empty if there is none.
static char *makefile_text(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "Makefile");
    AUTO_ARRAY uint8_t *bytes = NULL;
    bool has_text = succeeded(file_read(path, BUILD_FILE_LIMIT, &bytes)) && bytes;
    return must_strdup(has_text ? (char *)bytes : "");
}

// The variable through which a flag reaches the rules that compile, or those that link: the `usual`
// one, unless the Makefile's own rules for that do without it and have one of the `compilers`.
static const char *make_variable(const char *folder, const char *usual,
                                 const char *const *compilers)
{
    AUTO_FREE char *text = makefile_text(folder);
    AUTO_FREE char *use = text_format("%s)", usual);
    AUTO_FREE char *other_use = text_format("%s}", usual);
    if (strstr(text, use) || strstr(text, other_use) || strstr(text, "include "))
        return usual;
    return compiler_in_rules(text, text_equal(usual, "LDFLAGS"), compilers) ?: usual;
}

// A variable that make's command line sets is deaf to the Makefile otherwise.
static const char *make_override(const struct recipe_module *module, const char *variable)
{
    AUTO_FREE char *setting = text_format("%s=", variable);
    const char *make = strstr(module->build_command, "make");
    return make && strstr(make, setting) ? "override " : "";
}

static void compile_for_make(char **lines, const struct recipe_module *modules, const char *flags)
{
    AUTO_FREE char *folder = makefile_folder(modules);
    for (size_t i = 0; i < COUNT_OF(make_languages); i++) {
        const char *variable = make_variable(folder, make_languages[i].flags,
                                             (const char *[]){make_languages[i].compiler, NULL});
        text_append(lines, "    %s%s += %s\n", make_override(modules, variable), variable, flags);
    }
    append_other_makefiles(lines, modules, "Makefile");
}

// Make knows a file only as its rule spells it, which is likely to be as the link command does.
static char *spelt_target(const char *folder, const struct link_report *report)
{
    const char *spelling = report->spelling;
    if (*spelling == '/' && path_is_inside(spelling, folder))
        return text_format("$(CURDIR)%s", spelling + strlen(folder));
    bool is_for_folder = *spelling == '/' || path_same_file(folder, report->folder);
    return is_for_folder ? must_strdup(text_after(spelling, "./") ?: spelling) : NULL;
}

// Where the module is a copy of what was linked, the rule that links may be for either.
static char *make_targets(const char *folder, const struct recipe_module *module)
{
    const struct link_report *report = module->report;
    AUTO_FREE char *used = make_target(folder, module->path);
    AUTO_FREE char *linked = make_target(folder, report->output);
    AUTO_FREE char *face = libtool_face_of(report->output);
    AUTO_FREE char *spelt = face ? NULL : spelt_target(folder, report);
    bool stays = path_exists(report->output);
    AUTO_STRINGS char **names = NULL;
    if (*used != '/' || !spelt || !text_equal(used, linked))
        strings_add_once(&names, used);
    if (stays && (*linked != '/' || !spelt))
        strings_add_once(&names, linked);
    if (stays && spelt)
        strings_add_once(&names, spelt);
    char *targets = NULL;
    EACH (name, names) {
        AUTO_FREE char *word = escaped(*name, " #:", '\\');
        text_append(&targets, "%s%s", targets ? " " : "", word);
    }
    return targets;
}

// Under a recursive make, the line belongs in the inner Makefile.
static void append_place(char **lines, const char *folder)
{
    if (!path_same_file(folder, "."))
        text_append(lines, "    # all of this in %s/Makefile\n", path_short(folder));
}

static void append_for_make(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = make_words(flags);
    AUTO_FREE char *folder = makefile_folder(module);
    AUTO_FREE char *targets = make_targets(folder, module);
    append_place(lines, folder);
    AUTO_FREE char *placed = with_way_to_root(words, folder);
    const char *variable = make_variable(folder, "LDFLAGS", (const char *[]){"CC", "CXX", NULL});
    bool is_first = flags_must_come_first(module) && text_equal(variable, "LDFLAGS");
    text_append(lines, "    %s: private %s%s %s %s%s\n", targets, make_override(module, variable),
                variable, is_first ? ":=" : "+=", placed, is_first ? " $(LDFLAGS)" : "");
}

// A line for each compiler that the link may be run by. Make's own rule for it has $(CC).
static void append_launcher(char **lines, const struct recipe_module *module, char **launcher)
{
    AUTO_FREE char *words = make_words(launcher);
    AUTO_FREE char *folder = makefile_folder(module);
    AUTO_FREE char *targets = make_targets(folder, module);
    AUTO_FREE char *placed = with_way_to_root(words, folder);
    AUTO_FREE char *text = makefile_text(folder);
    append_place(lines, folder);
    const char *own_rules[] = {compiler_in_rules(text, true, (const char *[]){"CC", NULL}),
                               compiler_in_rules(text, true, (const char *[]){"CXX", NULL})};
    bool is_unknown = (!own_rules[0] && !own_rules[1]) || strstr(text, "include ");
    for (size_t i = 0; i < COUNT_OF(make_languages); i++) {
        const char *variable = make_languages[i].compiler;
        if (own_rules[i] || is_unknown)
            text_append(lines, "    %1$s: private %2$s%3$s := %4$s $(%3$s)\n", targets,
                        make_override(module, variable), variable, placed);
    }
    if (!own_rules[0] && !own_rules[1])
        text_append(lines, "    # or put it in front of whatever else links %s\n",
                    path_name(module->path));
}

const struct build_system build_system_make = {
    .program = "make",
    .project_file = "Makefile",
    .root = "\"$(CURDIR)\"",
    .place = "the Makefile, if its rules use these variables",
    .append_compile = compile_for_make,
    .append_link = append_for_make,
    .append_launcher = append_launcher,
};
