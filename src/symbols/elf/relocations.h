// relocations.h: what the loader has to do to a 64-bit module before it runs.
#pragma once

#include "symbols/elf/elf_file.h"

// An array of the link-time addresses that it writes to.
uint64_t *relocated_addresses(const struct elf_file *file);
// The bytes of the relocations that `-z pack-relative-relocs` would all but do away with.
uint64_t packable_relocation_bytes(const struct elf_file *file);
// How many of them look up a function that the module itself defines.
size_t own_function_lookups(const struct elf_file *file);

// The first three are as glibc's LD_DEBUG=statistics counts them.
struct relocation_counts {
    size_t relative;
    size_t lookups;     // of a symbol, as the module is loaded
    size_t cached;      // which name the same symbol as the one before, and so need no look-up
    size_t packed;      // relative ones that are stored as bitmaps
    size_t own_lookups; // those of `lookups` that are for a function of its own
};
// A slot for a function that is looked up at its first call. Until then it holds `unbound`.
struct lazy_slot {
    uint64_t address, unbound;
    bool is_own;
};
// `slots` gets an array.
struct relocation_counts relocations_count(const struct elf_file *file, struct lazy_slot **slots);

// An array of the functions that the loader or libc calls before main, in turn. It lacks any that
// another module defines.
uint64_t *constructor_addresses(const struct elf_file *file);
