// libraries.h: what the dynamic loader will do for a program, asked before it runs.
#pragma once

#include "symbols/elf/elf_file.h"

// The path of the loader that it names, or NULL. It lives as long as the file is open.
const char *loader_of(const struct elf_file *file);
// An array of paths, in the order in which their symbols are searched. None of their code runs.
char **libraries_needed_by(const char *path);
// `table` is SHT_DYNSYM for what it exports.
bool file_defines(const struct elf_file *file, uint32_t table, const char *function);
// Whether it is for the CPU that huddle runs on.
bool file_is_native(const struct elf_file *file);
