#include "record/patch/patch.h"

#include "arch/cpu.h"
#include "base/array.h"
#include "base/bytes.h"

struct maker {
    const struct disassembly *disassembly;
    uint32_t function;
    bool has_entry;
    struct stub_writer *writer;
    struct patch *patch;
    struct relocation *moved_before; // by the last pass
};

uint64_t relocated(const struct relocation *relocations, uint64_t address)
{
    EACH (relocation, relocations)
        if (relocation->from == address)
            return relocation->to;
    return 0;
}

static void add_probe(struct maker *maker, const struct insn *tail_call)
{
    struct stub_writer *writer = maker->writer;
    struct probe probe = {.function = maker->function};
    struct instruction jump = {0};
    if (tail_call) {
        maker->patch->has_tail_calls = true;
        jump = tail_call->instruction;
        probe.offset = (uint32_t)(jump.address + jump.size - maker->disassembly->start);
        probe.target = jump.target;
        jump = tail_call->import_slot ? instruction_jumping_through(tail_call->import_slot) : jump;
    }
    probe.site =
        code_add_probe(&writer->code, writer->routines, tail_call && !jump.target ? &jump : NULL);
    arrput(*writer->probes, probe);
}

static void add_insn(struct maker *maker, const struct insn *insn)
{
    struct code *code = &maker->writer->code;
    const struct instruction *instruction = &insn->instruction;
    arrput(maker->patch->moved, ((struct relocation){instruction->address, code_end(code)}));
    if (insn->is_tail_call && instruction->flow == FLOW_BRANCH) {
        size_t mark = code_begin_if_taken(code, instruction);
        add_probe(maker, insn);
        code_add_jump(code, insn->destination);
        code_end_if_taken(code, mark);
        return;
    }
    if (insn->is_tail_call)
        add_probe(maker, insn);
    // A jump to the entry is a loop, and so goes to what follows the entry's probe.
    uint64_t moved = insn_is_jump(insn) ? relocated(maker->moved_before, insn->destination) : 0;
    code_add_moved(code, instruction, moved ? moved : insn->destination);
}

static void lead_to_stub(struct patch *patch, const struct detour *detour, uint64_t start,
                         uint64_t stub)
{
    uint8_t *bytes = patch->patched + (start - patch->start);
    if (detour->kind == DETOUR_FAR) {
        patch_far_jump(bytes, start, stub);
    } else if (detour->kind == DETOUR_NEAR) {
        patch_near_jump(bytes, start, detour->island);
        patch_far_jump(patch->patched + (detour->island - patch->start), detour->island, stub);
        arrput(patch->islands, ((struct relocation){detour->island, stub}));
    } else {
        *bytes = cpu_breakpoint;
        arrput(patch->traps, ((struct relocation){start, stub}));
    }
}

static void add_stub(struct maker *maker, const struct detour *detour)
{
    struct code *code = &maker->writer->code;
    const struct insn *first = maker->disassembly->insns + detour->first;
    const struct insn *last = maker->disassembly->insns + detour->end - 1;
    lead_to_stub(maker->patch, detour, first->instruction.address, code_end(code));
    if (detour->first == 0 && maker->has_entry) {
        maker->patch->entry = code_end(code);
        add_probe(maker, NULL);
    }
    for (const struct insn *insn = first; insn <= last; insn++)
        if (!insn->is_dead)
            add_insn(maker, insn);
    if (insn_runs_on(last) && last->instruction.flow != FLOW_CALL)
        code_add_jump(code, last->instruction.address + last->instruction.size);
}

static void aim_calls(const struct disassembly *disasm, struct patch *patch)
{
    EACH (insn, disasm->insns) {
        const struct instruction *call = &insn->instruction;
        if (call->flow == FLOW_CALL && insn->destination != call->target &&
            !relocated(patch->moved, call->address)) {
            uint64_t start = call->address + call->size - FAR_JUMP_SIZE; // past any prefix
            patch_target(patch->patched + (start - patch->start), start, insn->destination);
        }
    }
}

static void trim(const struct disassembly *disasm, struct patch *patch)
{
    size_t size = arrlenu(patch->patched);
    while (size > 1 && patch->patched[size - 1] == disasm->bytes[size - 1])
        size--;
    AUTO_ARRAY uint8_t *whole = TAKE(patch->patched);
    write_bytes(&patch->patched, whole, size);
    write_bytes(&patch->original, disasm->bytes, size);
}

bool patch_make(const struct disassembly *disasm, uint32_t function, bool has_entry,
                struct stub_writer *writer, struct patch *out)
{
    AUTO_ARRAY struct detour *detours = detours_choose(disasm, has_entry);
    if (has_entry && !detours)
        return false;
    out->start = disasm->start;
    out->takes_flags = disassembly_reads_flags_at(disasm, disasm->insns);
    write_bytes(&out->patched, disasm->bytes, arrlenu(disasm->bytes));
    struct maker maker = {disasm, function, has_entry, writer, out};

    // The first pass finds out where each instruction moves to, which jumps between them need.
    size_t code_size = arrlenu(writer->code.bytes), probe_count = arrlenu(*writer->probes);
    for (int pass = 0; pass < 2; pass++) {
        arrsetlen(writer->code.bytes, code_size);
        arrsetlen(*writer->probes, probe_count);
        arrfree(out->traps);
        arrfree(out->islands);
        maker.moved_before = TAKE(out->moved);
        EACH (detour, detours)
            add_stub(&maker, detour);
        arrfree(maker.moved_before);
    }
    aim_calls(disasm, out);
    trim(disasm, out);
    return !writer->code.is_out_of_reach;
}

void patch_cleanup(struct patch *patch)
{
    arrfree(patch->original);
    arrfree(patch->patched);
    arrfree(patch->moved);
    arrfree(patch->traps);
    arrfree(patch->islands);
    arrfree(patch->companions);
}
