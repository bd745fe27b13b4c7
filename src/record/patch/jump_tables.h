// jump_tables.h: where can a function's indirect jumps land?
//
// Every address that the function names is tried as a table, of offsets and of addresses, for as
// long as its entries lead into code. That finds a few places too many, which costs nothing.
#pragma once

#include "record/patch/disassembly.h"
#include "record/process/address_space.h"

// Pins the instructions of `pinned` that the tables of `jumper` lead to. The two may be the same.
// Without a space, the tables are read from the module's file.
void jump_tables_pin(const struct disassembly *jumper, struct disassembly *pinned,
                     const struct module *module, uint64_t bias, struct address_space *space);
