// jump_tables.h: where can a function's indirect jumps land?
//
// Every address that the function names is tried as a table, of offsets and of addresses, for as
// long as its entries lead into code. That finds a few places too many, which costs nothing.
#pragma once

#include "record/modules/module.h"
#include "record/patch/disassembly.h"

// Pins the instructions of `pinned` that the tables of `jumper` lead to. The two may be the same.
void jump_tables_pin(const struct disassembly *jumper, struct disassembly *pinned,
                     struct module *module, uint64_t bias);
