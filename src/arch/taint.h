// taint.h: where a pointer has got to, instruction by instruction. Each CPU implements it.
#pragma once

#include "arch/instruction.h"

// A zeroed struct is empty.
struct taint {
    uint32_t registers; // a bit for each
    int64_t slots[4];   // on the stack, or 0
};
bool taint_is_empty(const struct taint *taint);

// Moves past an instruction, and returns whether that reads what the pointer points to. With
// `is_source`, the address among its operands is the pointer.
bool taint_step(struct taint *taint, const struct instruction *instruction, bool is_source);
struct taint taint_in_callee(const struct taint *taint, size_t most_arguments);
