// makefile.h: what the lines for Make and for Automake share. The caller frees what is returned.
#pragma once

#include "link/build_systems/build_system.h"

static const struct {
    const char *compiler, *flags;
} make_languages[] = {{"CC", "CFLAGS"}, {"CXX", "CXXFLAGS"}};

// An array of flags, as the value of a variable.
char *make_words(char **flags);
// Of the Makefile that links the module.
char *makefile_folder(const struct recipe_module *module);
// A file of the build, as the Makefile in that folder knows it.
char *make_target(const char *folder, const char *file);
// A comment for each other Makefile that makes the modules' objects, by the name `file`.
void append_other_makefiles(char **lines, const struct recipe_module *modules, const char *file);
