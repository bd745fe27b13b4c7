// SPDX-License-Identifier: 0BSD
// tools.h: tells linkers and compilers from the other programs that a build runs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool is_linker(const char *path, char *const argv[]);
// Also true of a compiler cache that is given a compiler.
bool is_compiler(const char *path, char *const argv[]);
// Clang warns that a flag for sections is unused there, which -Werror turns into a failure.
bool only_assembles(char *const argv[]);
// How many arguments come before any `--`, the program included.
size_t option_count(char *const argv[]);
// Whether -fNAME is in force.
bool has_flag(char *const argv[], const char *name);
