// breakpoint_safety.h: which of a module's "functions" can take a breakpoint?
//
// Assembly keeps tables among its code and sometimes types them as functions. A breakpoint there
// would change the program's data, while leaving out a real function costs only its place in the
// order. So each symbol has to earn its breakpoint:
//
//   - One with an unwind entry of its own is code.
//   - One that starts inside another function is not used: it may be inside an instruction.
//   - Any other must decode as code. Where the program has unwind tables, it must also be the
//     target of a direct branch, or be one of a long run of such symbols, as in a library that
//     was compiled without tables.
//   - A few that runtimes treat as data are known by name.
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"

// One flag for each of the binary's functions, on the heap.
bool *functions_safe_for_breakpoints(const struct binary *binary, const struct elf_file *file);
