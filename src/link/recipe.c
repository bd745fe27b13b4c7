#include "link/recipe.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/check/summary.h"
#include "link/kept_link.h"
#include "link/libtool.h"
#include "link/order_file.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>

#define ROOT_MARK "@PROJECT@"
enum {
    MAKEFILE_LIMIT = 64 << 20
};

struct build_system {
    const char *program;      // in the build command
    const char *marker;       // a file in its build folder, or NULL
    const char *project_file; // at the top of its sources
    const char *root;         // how a flag names that folder
    const char *place;        // where the lines go
    // NULL where the compiler needs no telling.
    void (*append_compile)(char **lines, const struct recipe_module *modules, const char *flags);
    void (*append_link)(char **lines, const struct recipe_module *module, char **flags);
};

// The nearest folder above the path that holds the marker, or NULL.
static char *folder_above_with(const char *path, const char *marker)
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
    error_free(file_read(ninja_path, MAKEFILE_LIMIT, &ninja));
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

static char *cmake_quoted(const char *text)
{
    AUTO_FREE char *inside = escaped(text, "\\\"$;", '\\');
    return text_format("\"%s\"", inside);
}

// GNU ld adds a script's sections only to a script that it reads later.
static bool must_come_first(const struct recipe_module *module)
{
    return module->linker == &linker_gnu_ld && module->report->has_own_script;
}

static void append_link_options(char **lines, const char *target, bool is_first, char **flags)
{
    text_append(lines, "    target_link_options(%s%s PRIVATE", target, is_first ? " BEFORE" : "");
    EACH (flag, flags) {
        AUTO_FREE char *text = cmake_quoted(*flag);
        text_append(lines, " %s", text);
    }
    text_append(lines, ")\n");
}

static void append_for_cmake(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *target = cmake_target(module);
    append_link_options(lines, target, must_come_first(module), flags);
}

static void compile_for_cmake(char **lines, const struct recipe_module *modules, const char *flags)
{
    (void)modules;
    text_append(lines, "    add_compile_options(%s)  # before the first target\n", flags);
}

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

// For a build file in `folder`, to which the root's expression then refers.
static char *with_way_to_root(const char *text, const char *folder)
{
    AUTO_FREE char *way = way_to_root(folder);
    AUTO_FREE char *root = text_format(ROOT_MARK "%s", way);
    return text_replace(text, ROOT_MARK, root);
}

static char *cargo_instruction(const struct recipe_module *module)
{
    AUTO_FREE char *folder = path_folder(module->report->output);
    if (text_equal(path_name(folder), "examples"))
        return must_strdup("rustc-link-arg-examples");
    if (path_is_library(module->path))
        return must_strdup("rustc-cdylib-link-arg");
    return text_format("rustc-link-arg-bin=%s", path_name(module->path));
}

static void append_for_cargo(char **lines, const struct recipe_module *module, char **flags)
{
    const char *package = module->report->folder;
    if (!path_same_file(package, "."))
        text_append(lines, "    // in %s/build.rs\n", path_short(package));
    AUTO_FREE char *instruction = cargo_instruction(module);
    EACH (flag, flags) {
        AUTO_FREE char *placed = with_way_to_root(*flag, package);
        AUTO_FREE char *text = escaped(placed, "\\\"", '\\');
        text_append(lines, "    println!(\"cargo:%s={}\", concat!(\"%s\"));\n", instruction, text);
    }
}

static char *make_words(char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    AUTO_FREE char *no_variables = escaped(words, "$", '$');
    return escaped(no_variables, "#", '\\');
}

static char *makefile_folder(const struct recipe_module *module)
{
    AUTO_FREE char *makefile = path_join(module->report->folder, "Makefile");
    return path_resolve(path_exists(makefile) ? module->report->folder : ".");
}

static bool file_mentions(const char *folder, const char *name, const char *word)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_ARRAY uint8_t *text = NULL;
    return succeeded(file_read(path, MAKEFILE_LIMIT, &text)) && text &&
           memmem(text, arrlenu(text), word, strlen(word));
}

// The variable through which a flag reaches the rules that compile, or those that link: the `usual`
// one, unless the Makefile's own rules for that do without it and have one of the `compilers`.
static const char *make_variable(const char *folder, const char *usual,
                                 const char *const *compilers)
{
    AUTO_FREE char *path = path_join(folder, "Makefile");
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(path, MAKEFILE_LIMIT, &bytes)) || !bytes)
        return usual;
    AUTO_FREE char *text = must_strndup((char *)bytes, arrlenu(bytes));
    AUTO_FREE char *use = text_format("%s)", usual);
    AUTO_FREE char *other_use = text_format("%s}", usual);
    if (strstr(text, use) || strstr(text, other_use) || strstr(text, "include "))
        return usual;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        bool compiles = strstr(line, " -c ") || text_ends_with(line, " -c");
        if (!strpbrk(line, "\t;") || compiles == text_equal(usual, "LDFLAGS"))
            continue;
        for (const char *const *compiler = compilers; *compiler; compiler++) {
            AUTO_FREE char *pattern = text_format("*$[({]%s[)}]*", *compiler);
            if (fnmatch(pattern, line, 0) == 0)
                return *compiler;
        }
    }
    return usual;
}

// A variable that make's command line sets is deaf to the Makefile otherwise.
static const char *make_override(const struct recipe_module *module, const char *variable)
{
    AUTO_FREE char *setting = text_format("%s=", variable);
    const char *make = strstr(module->build_command, "make");
    return make && strstr(make, setting) ? "override " : "";
}

// Of the Makefiles other than the module's own that make its objects.
static char **other_makefile_folders(const struct recipe_module *module, const char *own)
{
    AUTO_FREE char *here = path_resolve(".");
    char **folders = NULL;
    EACH (input, module->report->inputs) {
        AUTO_FREE char *folder = folder_above_with(*input, "Makefile");
        if (folder && path_is_inside(folder, here) && !text_equal(folder, own))
            strings_add_once(&folders, folder);
    }
    return folders;
}

static void append_other_makefiles(char **lines, const struct recipe_module *modules,
                                   const char *file)
{
    AUTO_FREE char *own = makefile_folder(modules);
    AUTO_STRINGS char **others = NULL;
    EACH (module, modules) {
        AUTO_STRINGS char **folders = other_makefile_folders(module, own);
        EACH (folder, folders) {
            AUTO_FREE char *path = path_join(*folder, file);
            strings_add_once(&others, path_short(path));
        }
    }
    EACH (other, others)
        text_append(lines, "    # the same also in %s\n", *other);
}

static const struct {
    const char *compiler, *flags;
} languages[] = {{"CC", "CFLAGS"}, {"CXX", "CXXFLAGS"}};

static void compile_for_make(char **lines, const struct recipe_module *modules, const char *flags)
{
    AUTO_FREE char *folder = makefile_folder(modules);
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        const char *variable = make_variable(folder, languages[i].flags,
                                             (const char *[]){languages[i].compiler, NULL});
        text_append(lines, "    %s%s += %s\n", make_override(modules, variable), variable, flags);
    }
    append_other_makefiles(lines, modules, "Makefile");
}

// Automake refuses to add to a variable that configure does not set, and under its -Werror to one
// that is the user's.
static void compile_for_automake(char **lines, const struct recipe_module *modules,
                                 const char *flags)
{
    AUTO_FREE char *folder = makefile_folder(modules);
    bool is_strict = file_mentions(".", "configure.ac", "-Werror");
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        AUTO_FREE char *setting = text_format("\n%s =", languages[i].flags);
        if (file_mentions(folder, "Makefile", setting))
            text_append(lines, "    %s += %s\n",
                        is_strict ? languages[i].compiler : languages[i].flags, flags);
    }
    append_other_makefiles(lines, modules, "Makefile.am");
}

// For an output folder that is a link to another disk. NULL if none of the folder's leads there.
static char *way_through_link(const char *folder, const char *path)
{
    DIR *entries = opendir(folder);
    char *way = NULL;
    for (struct dirent *entry; entries && !way && (entry = readdir(entries));) {
        AUTO_FREE char *link = path_join(folder, entry->d_name);
        AUTO_FREE char *place = entry->d_type == DT_LNK ? path_resolve(link) : NULL;
        if (place && path_is_folder(place) && path_is_inside(path, place))
            way = text_format("%s%s", entry->d_name, path + strlen(place));
    }
    if (entries)
        closedir(entries);
    return way;
}

// A file of the build, as the Makefile in that folder knows it.
static char *make_target(const char *folder, const char *file)
{
    AUTO_FREE char *face = libtool_face_of(file);
    const char *path = face ?: file;
    bool is_below = path_is_inside(path, folder) && !text_equal(folder, "/");
    if (is_below)
        return must_strdup(path + strlen(folder) + 1);
    return way_through_link(folder, path) ?: must_strdup(path);
}

// A rule for the target would replace Automake's own, so it takes a variable.
static void append_for_automake(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = make_words(flags);
    AUTO_FREE char *folder = makefile_folder(module);
    AUTO_FREE char *name = make_target(folder, module->report->output);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '@')
            *at = '_';
    AUTO_FREE char *makefile = path_join(folder, "Makefile.am");
    AUTO_FREE char *setting = text_format("\n%s_LDFLAGS", name);
    bool is_set = file_mentions(folder, "Makefile", setting);
    text_append(lines, "    # at the end of %s\n    %s_LDFLAGS %s %s\n",
                path_exists(makefile) ? path_short(makefile) : "the Makefile.am that makes it",
                name, is_set ? "+=" : "= $(AM_LDFLAGS)", words);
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
static void append_for_make(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = make_words(flags);
    AUTO_FREE char *folder = makefile_folder(module);
    AUTO_FREE char *targets = make_targets(folder, module);
    if (!path_same_file(folder, "."))
        text_append(lines, "    # all of this in %s/Makefile\n", path_short(folder));
    AUTO_FREE char *placed = with_way_to_root(words, folder);
    const char *variable = make_variable(folder, "LDFLAGS", (const char *[]){"CC", "CXX", NULL});
    bool is_first = must_come_first(module) && text_equal(variable, "LDFLAGS");
    text_append(lines, "    %s: private %s%s %s %s%s\n", targets, make_override(module, variable),
                variable, is_first ? ":=" : "+=", placed, is_first ? " $(LDFLAGS)" : "");
}

static void append_for_shell(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = shell_join_array(flags);
    text_append(lines, "    when linking %s: %s\n", path_name(module->path), words);
}

static void compile_for_shell(char **lines, const struct recipe_module *modules, const char *flags)
{
    (void)modules;
    text_append(lines, "    when compiling: %s\n", flags);
}

static const struct build_system systems[] = {
    {"cargo", ".cargo-lock", "Cargo.toml", "\", env!(\"CARGO_MANIFEST_DIR\"), \"",
     "main() in build.rs", NULL, append_for_cargo},
    {"cmake", "CMakeCache.txt", "CMakeLists.txt", "${CMAKE_SOURCE_DIR}", "CMakeLists.txt",
     compile_for_cmake, append_for_cmake},
    {"meson", "meson-private", "meson.build", "' + meson.project_source_root() + '", "meson.build",
     compile_for_meson, append_for_meson},
    {"automake", "Makefile.am", "configure.ac", "\"$(abs_top_srcdir)\"", "your Automake files",
     compile_for_automake, append_for_automake},
    {"make", NULL, "Makefile", "\"$(CURDIR)\"", "the Makefile, if its rules use these variables",
     compile_for_make, append_for_make},
};
static const struct build_system any_system = {
    .place = "your build",
    .append_compile = compile_for_shell,
    .append_link = append_for_shell,
};

static const struct build_system *build_system_of(const char *command, const char *module)
{
    AUTO_STRINGS char **words = shell_split(command);
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        AUTO_FREE char *marked = folder_above_with(module, systems[i].marker);
        if (marked)
            return &systems[i];
        EACH (word, words)
            if (text_equal(path_name(*word), systems[i].program))
                return &systems[i];
    }
    return &any_system;
}

// A path inside the project starts with ROOT_MARK, so that the lines can be committed. One that
// needs quoting stays absolute, as the root's expression could not stand inside the quotes.
static char *portable_path(const struct build_system *system, const char *path)
{
    const char *relative = path_short(path);
    AUTO_FREE char *quoted = shell_quote(relative);
    bool is_portable = system->project_file && path_exists(system->project_file) &&
                       *relative != '/' && text_equal(quoted, relative);
    return is_portable ? text_format(ROOT_MARK "/%s", relative) : must_strdup(path);
}

static void append_module(char **lines, const struct build_system *system,
                          const struct recipe_module *module)
{
    AUTO_FREE char *path = portable_path(system, module->order_path);
    AUTO_STRINGS char **flags = kept_link_flags(module->report, path);
    AUTO_FREE char *text = NULL;
    system->append_link(&text, module, flags);
    AUTO_FREE char *rooted = text_replace(text, ROOT_MARK, system->root ?: ROOT_MARK);
    text_append(lines, "%s", rooted);
}

static void append_cmake_function(char **lines, const struct build_system *system,
                                  const struct recipe_module *modules)
{
    text_append(lines, "\nOr, after find_package(huddle), for any linker:\n\n");
    EACH (module, modules) {
        AUTO_FREE char *path = portable_path(system, module->order_path);
        const char *inside = text_after(path, ROOT_MARK);
        AUTO_FREE char *file =
            inside ? text_format("\"%s%s\"", system->root, inside) : cmake_quoted(path);
        AUTO_FREE char *target = cmake_target(module);
        text_append(lines, "    huddle_link_order(%s %s)\n", target, file);
    }
}

// Where the flags go among those that the build has already.
static void append_placing(char **lines, const struct recipe_module *module)
{
    const struct link_report *report = module->report;
    const char *name = path_name(module->path);
    if (must_come_first(module))
        text_append(lines, "\nFor %s, that flag must come before your own linker script.\n", name);
    AUTO_FREE char *conflicts = text_list(report->conflicts, 3);
    if (report->conflicts)
        text_append(lines, "\nFor %s, those flags must come after your %s, which they undo.\n",
                    name, conflicts);
    if (path_exists(report->own_order))
        text_append(lines, "\nFor %s, they take the place of the flags that pass %s now.\n", name,
                    path_short(report->own_order));
}

// Unlike a first build.rs, rustflags leave the names of functions as they are. They go to every
// link, from any folder, so they serve for one module and need its order's full path.
static char *lines_for_rustflags(const struct recipe_module *module)
{
    AUTO_STRINGS char **flags = kept_link_flags(module->report, module->order_path);
    bool is_in_variable = getenv("RUSTFLAGS") || strstr(module->build_command, "RUSTFLAGS=");
    bool is_in_file = file_mentions(".cargo", "config.toml", "rustflags");
    char *lines = text_format("To keep the gain, add this to %s:\n\n    %s",
                              is_in_variable ? "RUSTFLAGS"
                              : is_in_file   ? "the rustflags in .cargo/config.toml"
                                             : ".cargo/config.toml",
                              is_in_variable || is_in_file ? "" : "[build]\n    rustflags = [");
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\\"", '\\');
        if (is_in_variable)
            text_append(&lines, "%s-Clink-arg=%s", flag == flags ? "" : " ", *flag);
        else
            text_append(&lines, "%s\"-Clink-arg=%s\"", flag == flags ? "" : ", ", text);
    }
    text_append(&lines, "%s\n\nOr, for lines that you can commit,",
                is_in_variable || is_in_file ? "" : "]");
    return lines;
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

static char *lines_for(const struct build_system *system, const struct recipe_module *modules)
{
    AUTO_FREE char *cargo_script = path_join(modules->report->folder, "build.rs");
    bool renames = system->append_link == append_for_cargo && !path_exists(cargo_script);
    char *lines = renames && arrlen(modules) == 1 ? lines_for_rustflags(modules)
                                                  : must_strdup("To keep the gain,");
    text_append(&lines, " add this to %s:\n\n", system->place);
    AUTO_FREE char *flags = compile_flags(modules);
    if (*flags && system->append_compile)
        system->append_compile(&lines, modules, flags);
    EACH (module, modules)
        append_module(&lines, system, module);
    EACH (module, modules)
        append_placing(&lines, module);
    if (system->append_link == append_for_cmake)
        append_cmake_function(&lines, system, modules);
    if (renames)
        text_append(&lines, "\nA crate's first build.rs changes the names of its functions, so run "
                            "`huddle optimize`\nonce more after adding it.\n");
    return lines;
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
    append_link_options(&lines, target, false, flags);
    text_append(&lines,
                "    set_property(TARGET %s APPEND PROPERTY LINK_DEPENDS %s)\n\n"
                "Or for ndk-build, to its module in Android.mk:\n\n"
                "    LOCAL_CFLAGS += -ffunction-sections\n"
                "    LOCAL_LDFLAGS += %s\n",
                target, quoted, words);
    terminal_put(stdout, lines);
}
