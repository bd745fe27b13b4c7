#include "arch/references.h"

#include "arch/instruction.h"
#include "base/array.h"
#include "heap/hook.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    OPERAND_SIZE = 4,
    ADDRESS_SLACK = 16, // a pointer to the arguments can start so far below them
};

static int64_t operand_at(const uint8_t *bytes)
{
    int32_t operand;
    memcpy(&operand, bytes, sizeof operand);
    return operand;
}

enum operand {
    OPERAND_NONE,
    OPERAND_BRANCH,
    OPERAND_RELATIVE,
    OPERAND_ABSOLUTE,
};

// What four bytes would be, by the two before them.
static enum operand operand_after(uint8_t first, uint8_t second, bool is_fixed)
{
    if (second == 0xe8 || second == 0xe9 || (first == 0x0f && (second & 0xf0) == 0x80))
        return OPERAND_BRANCH;
    if (first == 0xff && (second == 0x15 || second == 0x25)) // call and jmp *x(%rip)
        return OPERAND_RELATIVE;
    if ((first == 0x8d || first == 0x8b) && (second & 0xc7) == 0x05) // lea and mov
        return OPERAND_RELATIVE;
    if (is_fixed && ((second & 0xf8) == 0xb8 || first == 0xc7 || (second & 0xc7) == 0xc5))
        return OPERAND_ABSOLUTE; // mov of a constant, and x(,%reg,8)
    return OPERAND_NONE;
}

void cpu_scan_references(struct code_span code,
                         void (*visit)(uint64_t address, bool is_branch, void *context),
                         void *context)
{
    for (uint64_t at = 1; at + OPERAND_SIZE <= code.size; at++) {
        enum operand operand = operand_after(at > 1 ? code.bytes[at - 2] : 0, code.bytes[at - 1],
                                             code.is_position_dependent);
        uint64_t base = operand == OPERAND_ABSOLUTE ? 0 : code.address + at + OPERAND_SIZE;
        if (operand != OPERAND_NONE)
            visit(base + (uint64_t)operand_at(code.bytes + at), operand == OPERAND_BRANCH, context);
    }
}

void cpu_list_branches(struct code_span code, struct direct_branch **out)
{
    for (uint64_t at = 1; at + OPERAND_SIZE <= code.size; at++) {
        uint64_t end = code.address + at + OPERAND_SIZE;
        if (operand_after(at > 1 ? code.bytes[at - 2] : 0, code.bytes[at - 1], false) ==
            OPERAND_BRANCH)
            arrput(*out,
                   ((struct direct_branch){end, end + (uint64_t)operand_at(code.bytes + at)}));
    }
}

uint64_t cpu_plt_slot(const uint8_t *stub, uint64_t address)
{
    const uint8_t *jump = memmem(stub, LONGEST_PLT_STUB - OPERAND_SIZE, "\xff\x25", 2);
    return jump ? address + (uint64_t)(jump + 2 + OPERAND_SIZE - stub + operand_at(jump + 2)) : 0;
}

static void add_operands(const ZydisDecodedInstruction *instruction, uint64_t end,
                         bool is_position_dependent, uint64_t **out)
{
    bool is_branch = instruction->raw.imm[0].is_relative;
    if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE && !is_branch)
        arrput(*out, end + (uint64_t)instruction->raw.disp.value);
    else if (is_position_dependent && instruction->raw.disp.size >= 32)
        arrput(*out, (uint64_t)instruction->raw.disp.value);
    if (is_position_dependent && !is_branch && instruction->raw.imm[0].size >= 32)
        arrput(*out, instruction->raw.imm[0].value.u);
}

void cpu_list_operand_addresses(struct code_span code, uint64_t **out)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    for (uint64_t done = 0; ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
             &decoder, NULL, code.bytes + done, code.size - done, &instruction));) {
        done += instruction.length;
        add_operands(&instruction, code.address + done, code.is_position_dependent, out);
    }
}

void instruction_note_arguments(const struct instruction *instruction, struct frame_rule rule,
                                struct stack_arguments *found)
{
    ZydisRegister base = rule.base == REGISTER_STACK ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_RBP;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->size,
                                             &decoded, operands)))
        return;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + decoded.operand_count_visible; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != base)
            continue;
        int64_t start = operand->mem.disp.value - rule.offset;
        bool is_address = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        found->may_be_more |=
            operand->mem.index != ZYDIS_REGISTER_NONE || (is_address && start >= -ADDRESS_SLACK);
        if (start >= 0)
            found->seen_bytes = MAX(found->seen_bytes, (uint32_t)start + operand->size / 8);
    }
}
