// pointers.h: the addresses that a module's data holds once it is loaded.
#pragma once

#include "symbols/elf/elf_file.h"

// Both are link-time addresses in the module itself.
struct pointer {
    uint64_t at, to;
};

// An array by `at`, for a 64-bit little-endian module. A number that merely looks like an address
// can be among them.
struct pointer *pointers_in(const struct elf_file *file);

// The first of them at or after an address, as an index.
size_t pointers_from(const struct pointer *pointers, uint64_t address);
