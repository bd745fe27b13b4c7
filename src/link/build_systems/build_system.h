// build_system.h: how each build system spells the lines of a recipe. A new one is one file, and
// one entry in build_system.c. Every `char *` returned is the caller's to free.
#pragma once

#include "link/job.h"
#include "link/linkers/linker.h"

struct recipe_module {
    const char *path;       // absolute
    const char *order_path; // absolute
    const struct linker *linker;
    const struct link_report *report;
    const char *build_command; // recipe_text() fills this in
};

// Stands for the top of the project in a path, until the system's `root` takes its place.
#define ROOT_MARK "@PROJECT@"
enum {
    BUILD_FILE_LIMIT = 64 << 20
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
    // Puts the words in front of the link command. NULL where no line can do that.
    void (*append_launcher)(char **lines, const struct recipe_module *module, char **words);
    // Says the whole of it, where there is more to say than recipe_lines(); or NULL.
    char *(*recipe)(const struct recipe_module *modules);
};

extern const struct build_system build_system_automake, build_system_cargo, build_system_cmake,
    build_system_make, build_system_meson, build_system_shell;

// The shell's, if neither the command nor the folders around the module point to another.
const struct build_system *build_system_of(const char *command, const char *module);

// Ends a sentence with "add this to ...", and gives the lines for the modules, an array.
char *recipe_lines(const struct build_system *system, const struct recipe_module *modules);

// A path inside the project starts with ROOT_MARK, so that the lines can be committed.
char *portable_path(const struct build_system *system, const char *path);
// For a build file in `folder`, to which the root's expression then refers.
char *with_way_to_root(const char *text, const char *folder);
// GNU ld adds a script's sections only to a script that it reads later.
bool flags_must_come_first(const struct recipe_module *module);

// The nearest folder above the path that holds the marker, or NULL.
char *folder_above_with(const char *path, const char *marker);
bool file_mentions(const char *folder, const char *name, const char *word);
char *escaped(const char *text, const char *special, char escape);
