// SPDX-License-Identifier: 0BSD
// tools.h: tells linkers and compilers from the other programs that a build runs.
#pragma once

#include <stdbool.h>

bool is_linker(const char *path, char *const argv[]);
// Also true of a compiler cache that is given a compiler.
bool is_compiler(const char *path, char *const argv[]);
// Where -ffunction-sections goes among a compiler's arguments, or 0 if it does not.
int function_sections_position(char *const argv[]);
