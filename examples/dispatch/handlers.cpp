#include "handlers.h"

struct Add final : Handler {
    uint64_t execute(uint64_t accumulator, uint32_t operand) const override
    {
        return accumulator + operand;
    }
};

struct Subtract final : Handler {
    uint64_t execute(uint64_t accumulator, uint32_t operand) const override
    {
        return accumulator - operand;
    }
};

struct Multiply final : Handler {
    uint64_t execute(uint64_t accumulator, uint32_t operand) const override
    {
        return accumulator * (operand | 1); // an even factor would lose bits
    }
};

struct ExclusiveOr final : Handler {
    uint64_t execute(uint64_t accumulator, uint32_t operand) const override
    {
        return accumulator ^ operand;
    }
};

const Handler *const *standard_handlers()
{
    static const Add add;
    static const Subtract subtract;
    static const Multiply multiply;
    static const ExclusiveOr exclusive_or;
    static const Handler *const handlers[OPCODE_COUNT] = {&add, &subtract, &multiply,
                                                          &exclusive_or};
    return handlers;
}

uint64_t interpret(const std::vector<Instruction> &program, const Handler *const *handlers,
                   uint64_t accumulator)
{
    for (const Instruction &instruction : program)
        accumulator = handlers[instruction.opcode]->execute(accumulator, instruction.operand);
    return accumulator;
}
