// unordered.h: where would the functions of an ordered module lie without their order?
//
// A linker moves code, but leaves the unwind entries in the order of its inputs. So a function that
// has moved came from beside those whose entries precede its own, and that have stayed.
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/unwind.h"

// An address for each of the binary's functions, from 0 on. Those that start in `moved` go back,
// and to a place at random if they have no entry, or `file` is NULL. The caller frees them.
uint64_t *addresses_unordered(const struct binary *binary, const struct elf_file *file,
                              struct code_range moved);
