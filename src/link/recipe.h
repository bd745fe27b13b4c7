// recipe.h: the lines that apply an order in the user's own build, with no need of huddle.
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

// For the build system that `build_command` and the modules point to. The caller frees them.
char *recipe_text(const char *build_command, const char *orders_folder,
                  const struct recipe_module *modules);
// Prints the same for the NDK, whose builds are CMake's or ndk-build's and whose linker is lld.
void recipe_print_for_android(const char *module_name, const char *order_path);
