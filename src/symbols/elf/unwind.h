// unwind.h: the ranges of code that a module's .eh_frame describes.
//
// Compilers write an entry for each function, and stripping leaves them, so they show where real
// functions start even where symbols are missing or wrong.
#pragma once

#include "symbols/elf/elf_file.h"

struct code_range {
    uint64_t start, size;
};
int code_range_compare(const void *a, const void *b); // by start, for SORT

// An array sorted by start; empty if the module has no unwind tables. It leaves out the code
// that returns from a signal, whose entry starts in the middle of the instruction before.
struct code_range *unwind_ranges(const struct elf_file *file);
// The same in the table's own order.
struct code_range *unwind_entries(const struct elf_file *file);
