// dynamic.h: what a module asks of others and offers them.
#pragma once

#include "symbols/elf/elf_file.h"

// Of the first entry of its dynamic section that has the tag; or 0.
uint64_t dynamic_value(const struct elf_file *file, int64_t tag);
// An array of heap strings, for a tag such as DT_NEEDED.
char **dynamic_names(const struct elf_file *file, int64_t tag);
// The link-time address of that entry's value, which the loader may fill in; or 0.
uint64_t dynamic_place(const struct elf_file *file, int64_t tag);

// The link-time address of a symbol that it exports, or 0.
uint64_t dynamic_export(const struct elf_file *file, const char *name);

struct dynamic_symbol {
    const char *name; // lives as long as the file is open
    bool is_import;   // a variable that the loader copies into a program is one too
    bool is_function;
};
struct dynamic_symbol *dynamic_symbols(const struct elf_file *file); // array
