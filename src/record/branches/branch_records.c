#include "record/branches/branch_records.h"

struct disassembly_map {
    const struct function *key;
    struct disassembly value; // at link-time addresses
};

static struct spot spot_at(const struct region *map, uint64_t address)
{
    const struct region *region = code_map_find(map, address);
    return region ? (struct spot){region->module, address - region->bias} : (struct spot){0};
}

static const struct disassembly *disassembly_around(struct branch_records *records,
                                                    struct spot spot)
{
    const struct function *function =
        spot.module ? module_function_around(spot.module, spot.address) : NULL;
    const uint8_t *code =
        function ? elf_file_bytes(&spot.module->file, function->start, function->size) : NULL;
    if (!code)
        return NULL;
    if (hmgeti(records->listings, function) < 0) {
        uint8_t *bytes = NULL;
        write_bytes(&bytes, code, function->size);
        hmput(records->listings, function, disassembly_of(bytes, function->size, function->start));
    }
    return &hmgetp(records->listings, function)->value;
}

// An interrupt, or a record that was dropped, leaves a stretch that cannot have run straight.
static bool runs_straight(const struct insn *first, const struct insn *last)
{
    for (const struct insn *insn = first; insn && insn < last; insn++)
        if (!insn_runs_on(insn) || insn->instruction.flow == FLOW_CALL)
            return false;
    return first && first <= last;
}

static enum branch_kind kind_of(const struct instruction *instruction, bool is_taken)
{
    if (!is_taken)
        return instruction->flow == FLOW_BRANCH ? BRANCH_NOT_TAKEN : BRANCH_NONE;
    if (instruction->flow == FLOW_END)
        return BRANCH_RETURN;
    return instruction->flow == FLOW_CALL ? BRANCH_CALL : BRANCH_JUMP;
}

static void add_stretch(struct branch_records *records, struct spot start, struct spot from,
                        struct spot to)
{
    const struct disassembly *disasm = disassembly_around(records, from);
    const struct insn *last = disasm ? disassembly_insn_at(disasm, from.address) : NULL;
    if (from.module && !disasm) // the PLT
        branch_notes_add(&records->notes, &(struct edge){from.module, .start = start.address}, to,
                         1);
    if (!last || !last->instruction.is_movable || last->instruction.flow == FLOW_ON)
        return;
    const struct insn *first =
        start.module == from.module ? disassembly_insn_at(disasm, start.address) : NULL;
    first = runs_straight(first, last) ? first : last;

    struct edge edge = {from.module, 0, first->instruction.address, first->instruction.address};
    for (const struct insn *insn = first; insn <= last; insn++) {
        const struct instruction *instruction = &insn->instruction;
        edge.from = instruction->flow == FLOW_PADDING ? edge.from : instruction->address;
        edge.end = instruction->address + instruction->size;
        edge.is_before_join = insn < &arrlast(disasm->insns) && insn[1].is_target;
        if (insn < last && instruction->flow != FLOW_BRANCH && !edge.is_before_join)
            continue;
        edge.kind = kind_of(instruction, insn == last);
        edge.target = insn == last ? instruction->target : 0;
        branch_notes_add(&records->notes, &edge,
                         insn == last && edge.kind != BRANCH_RETURN ? to : (struct spot){0}, 1);
        edge.start = edge.from = edge.end;
    }
}

void branch_records_add(struct branch_records *records, const struct region *map,
                        const struct taken_branch *taken)
{
    for (size_t i = 0; i < arrlenu(taken); i++)
        add_stretch(records, spot_at(map, i + 1 < arrlenu(taken) ? taken[i + 1].to : taken[i].from),
                    spot_at(map, taken[i].from), spot_at(map, taken[i].to));
}

void branch_records_cleanup(struct branch_records *records)
{
    for (ptrdiff_t i = 0; i < hmlen(records->listings); i++)
        disassembly_cleanup(&records->listings[i].value);
    hmfree(records->listings);
    branch_notes_cleanup(&records->notes);
}
