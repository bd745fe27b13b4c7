// recipe.h: the lines that apply an order in the user's own build, with no need of huddle.
#pragma once

#include "link/build_systems/build_system.h"

// For the build system that `build_command` and the modules point to. The caller frees them.
char *recipe_text(const char *build_command, const char *orders_folder,
                  const struct recipe_module *modules);
// Prints the same for the NDK, whose builds are CMake's or ndk-build's and whose linker is lld.
void recipe_print_for_android(const char *module_name, const char *order_path);
