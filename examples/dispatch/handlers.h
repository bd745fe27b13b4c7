// handlers.h: a tiny interpreter. Its handlers do so little that dispatch is nearly all its time.
#pragma once

#include <cstdint>
#include <vector>

enum Opcode : uint8_t {
    ADD,
    SUBTRACT,
    MULTIPLY,
    EXCLUSIVE_OR,
    OPCODE_COUNT,
};

struct Instruction {
    Opcode opcode;
    uint32_t operand;
};

struct Handler {
    virtual uint64_t execute(uint64_t accumulator, uint32_t operand) const = 0;

  protected:
    ~Handler() = default;
};

// One for each opcode.
const Handler *const *standard_handlers();

uint64_t interpret(const std::vector<Instruction> &program, const Handler *const *handlers,
                   uint64_t accumulator);
