#include "record/arguments.h"

#include "record/cpu.h"
#include "record/instruction.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>

enum {
    MOST_FUNCTIONS = 8, // that are followed through jumps
    ADDRESS_SLACK = 16, // a pointer to the arguments can start so far below them
    RETURN_ADDRESS_SIZE = 8,
};

struct survey {
    struct module *module;
    const struct function **functions; // array: the first, and those that it jumps to
    struct stack_arguments found;
};

// The arguments start at `base` plus `offset`.
struct frame_rule {
    ZydisRegister base;
    int64_t offset;
};

static bool rule_at(struct module *module, uint64_t address, struct frame_rule *out)
{
    AUTO_FREE Dwarf_Frame *frame = module_frame_at(module, address);
    Dwarf_Op *rule;
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &rule, &count) != 0 || count != 1 ||
        rule->atom != DW_OP_bregx ||
        (rule->number != REGISTER_STACK && rule->number != REGISTER_FRAME))
        return false;
    *out = (struct frame_rule){rule->number == REGISTER_STACK ? ZYDIS_REGISTER_RSP
                                                              : ZYDIS_REGISTER_RBP,
                               (int64_t)rule->number2};
    return true;
}

static void note_operands(struct survey *survey, const struct instruction *instruction,
                          struct frame_rule rule)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->size,
                                             &decoded, operands)))
        return;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + decoded.operand_count_visible; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != rule.base)
            continue;
        int64_t start = operand->mem.disp.value - rule.offset;
        bool is_address = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        survey->found.may_be_more |=
            operand->mem.index != ZYDIS_REGISTER_NONE || (is_address && start >= -ADDRESS_SLACK);
        if (start >= 0)
            survey->found.seen_bytes =
                MAX(survey->found.seen_bytes, (uint32_t)start + operand->size / 8);
    }
}

static void follow_jump(struct survey *survey, uint64_t target)
{
    const struct function *other = module_function_around(survey->module, target);
    EACH (known, survey->functions)
        if (*known == other)
            return;
    if (other && arrlen(survey->functions) < MOST_FUNCTIONS)
        arrput(survey->functions, other);
    else
        survey->found.may_be_more = true;
}

static void survey_function(struct survey *survey, const struct function *function)
{
    const uint8_t *bytes = elf_file_bytes(&survey->module->file, function->start, function->size);
    struct instruction instruction;
    struct frame_rule rule;
    for (size_t at = 0; at < function->size; at += instruction.size) {
        uint64_t address = function->start + at;
        if (!bytes || !instruction_decode(bytes + at, function->size - at, address, &instruction)) {
            survey->found.may_be_more = true;
            return;
        }
        if (!rule_at(survey->module, address, &rule)) {
            survey->found.may_be_more = true;
            continue;
        }
        note_operands(survey, &instruction, rule);
        if (instruction.flow != FLOW_JUMP && instruction.flow != FLOW_BRANCH)
            continue;
        if (instruction.target)
            follow_jump(survey, instruction.target);
        else if (rule.offset == RETURN_ADDRESS_SIZE) // with no frame, it may be a tail call
            survey->found.may_be_more = true;
    }
}

struct stack_arguments stack_arguments_of(struct module *module, const struct function *function)
{
    struct survey survey = {module};
    arrput(survey.functions, function);
    for (size_t i = 0; i < arrlenu(survey.functions); i++)
        survey_function(&survey, survey.functions[i]);
    arrfree(survey.functions);
    return survey.found;
}
