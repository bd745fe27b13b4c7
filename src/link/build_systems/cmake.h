// cmake.h: lines of CMakeLists.txt.
#pragma once

#include <stdbool.h>

// As one argument. The caller frees it.
char *cmake_quoted(const char *text);
void cmake_append_link_options(char **lines, const char *target, bool is_first, char **flags);
