#include "record/zones/arguments.h"

#include "arch/instruction.h"

#include <dwarf.h>

enum {
    MOST_FUNCTIONS = 8, // that are followed through jumps
};

struct scan {
    struct module *module;
    const struct function **functions; // array: the first, and those that it jumps to
    struct stack_arguments found;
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
    *out = (struct frame_rule){(int)rule->number, (int64_t)rule->number2};
    return true;
}

static void follow_jump(struct scan *scan, uint64_t target)
{
    const struct function *other = module_function_around(scan->module, target);
    EACH (known, scan->functions)
        if (*known == other)
            return;
    if (other && arrlen(scan->functions) < MOST_FUNCTIONS)
        arrput(scan->functions, other);
    else
        scan->found.may_be_more = true;
}

static void scan_function(struct scan *scan, const struct function *function)
{
    const uint8_t *bytes = elf_file_bytes(&scan->module->file, function->start, function->size);
    struct instruction instruction;
    struct frame_rule rule;
    for (size_t at = 0; at < function->size; at += instruction.size) {
        uint64_t address = function->start + at;
        if (!bytes || !instruction_decode(bytes + at, function->size - at, address, &instruction)) {
            scan->found.may_be_more = true;
            return;
        }
        if (!rule_at(scan->module, address, &rule)) {
            scan->found.may_be_more = true;
            continue;
        }
        instruction_note_arguments(&instruction, rule, &scan->found);
        if (instruction.flow != FLOW_JUMP && instruction.flow != FLOW_BRANCH)
            continue;
        if (instruction.target)
            follow_jump(scan, instruction.target);
        else if (rule.offset == RETURN_ADDRESS_SIZE) // with no frame, it may be a tail call
            scan->found.may_be_more = true;
    }
}

struct stack_arguments stack_arguments_of(struct module *module, const struct function *function)
{
    struct scan scan = {module};
    arrput(scan.functions, function);
    for (size_t i = 0; i < arrlenu(scan.functions); i++)
        scan_function(&scan, scan.functions[i]);
    arrfree(scan.functions);
    return scan.found;
}
