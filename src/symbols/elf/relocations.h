// relocations.h: what the loader has to do to a 64-bit module before it runs.
#pragma once

#include "symbols/elf/elf_file.h"

// An array of the link-time addresses that it writes to.
uint64_t *relocated_addresses(const struct elf_file *file);
// The bytes of the relocations that `-z pack-relative-relocs` would all but do away with.
uint64_t packable_relocation_bytes(const struct elf_file *file);
// How many of them look up a function that the module itself defines.
size_t own_function_lookups(const struct elf_file *file);
