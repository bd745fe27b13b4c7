// unordered.h: where would the functions of an ordered module lie without their order?
//
// A linker moves code, but leaves the unwind entries in the order of its inputs. So a function that
// has moved came from beside those whose entries precede its own, and that have stayed. Without
// such entries it goes beside its neighbours in the alphabet, which tend to be of its source file.
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/unwind.h"

// An address for each of the binary's functions, from 0 on. All need a name. Those that start in
// `moved` go back. `entries` is an array, and may be empty. The caller frees the result.
uint64_t *addresses_unordered(const struct binary *binary, const struct code_range *entries,
                              struct code_range moved);
