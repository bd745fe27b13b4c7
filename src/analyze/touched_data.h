// touched_data.h: the data that a module is sure to touch, as arrays of link-time addresses.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/unwind.h"

// What the instructions in an array of ranges name. Only x86-64 is decoded.
uint64_t *data_named_by_code(const struct elf_file *file, const struct code_range *code);
// What the loader writes to.
uint64_t *data_relocated(const struct elf_file *file);

// The bytes of the relocations that `-z pack-relative-relocs` would all but do away with.
uint64_t packable_relocation_bytes(const struct elf_file *file);
