#include "record/calls/patcher.h"

#include "base/text.h"
#include "record/patch/jump_tables.h"

#include <dwarf.h>

static const struct function *function_of(const struct patcher *patcher, uint32_t index)
{
    return &patcher->module->binary->functions[index];
}

static uint32_t index_of(const struct patcher *patcher, const struct function *function)
{
    return (uint32_t)(function - patcher->module->binary->functions);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct cold_part *)a)->name, ((const struct cold_part *)b)->name);
}

static void pin_jumps_of(struct patcher *patcher, const struct function *function)
{
    const uint8_t *bytes = elf_file_bytes(&patcher->module->file, function->start, function->size);
    uint64_t start = function->start + patcher->bias;
    arrput(patcher->pinned, start); // it may be a second entry of another function
    struct instruction instruction;
    for (size_t at = 0;
         bytes && instruction_decode(bytes + at, function->size - at, start + at, &instruction);
         at += instruction.size)
        if (instruction.target &&
            !module_site_at(patcher->module, instruction.target - patcher->bias))
            arrput(patcher->pinned, instruction.target);
}

static void survey(struct patcher *patcher)
{
    const struct site *site = patcher->module->sites, *end = site + arrlen(patcher->module->sites);
    EACH (function, patcher->module->binary->functions) {
        bool has_site = site < end && site->address == function->start;
        if (!has_site || !site->is_watched)
            pin_jumps_of(patcher, function);
        else if (cold_part_stem(function))
            arrput(patcher->cold_parts, ((struct cold_part){function->names[0], site->function}));
        site += has_site;
    }
    SORT(patcher->cold_parts, by_name);
    SORT(patcher->pinned, compare_uint64);
}

struct patcher *patcher_new(struct address_space *space, pid_t thread, const struct region *region)
{
    struct patcher *patcher = must_calloc(1, sizeof *patcher);
    *patcher = (struct patcher){.module = region->module, .bias = region->bias};
    patcher->failure = stub_area_create(space, thread, region, &patcher->stub_area);
    patcher->thunks.memory = &patcher->stub_area.memory;
    survey(patcher);
    return patcher;
}

void patcher_free(struct patcher *patcher)
{
    for (ptrdiff_t i = 0; i < hmlen(patcher->patches); i++) {
        if (patcher->patches[i].value)
            patch_cleanup(patcher->patches[i].value);
        free(patcher->patches[i].value);
    }
    call_thunks_cleanup(&patcher->thunks);
    stub_area_cleanup(&patcher->stub_area);
    hmfree(patcher->patches);
    hmfree(patcher->relays);
    arrfree(patcher->cold_parts);
    arrfree(patcher->pinned);
    arrfree(patcher->gathered);
    free(patcher);
}

const struct patch *patcher_patch_at(struct patcher *patcher, uint64_t address)
{
    const struct site *sites = patcher->module->sites;
    size_t after = LOWER_BOUND(i, arrlenu(sites), sites[i].address <= address - patcher->bias);
    return after ? hmget(patcher->patches, sites[after - 1].function) : NULL;
}

// The bytes from a site to the next, but no more than the function and its padding.
static size_t room_of(const struct patcher *patcher, const struct site *site)
{
    const struct function *function = function_of(patcher, site->function);
    const struct function *last = &arrlast(patcher->module->binary->functions);
    uint64_t end = function->start + function->size;
    if (function < last && function[1].start >= end && function[1].start - end <= LONGEST_PADDING)
        end = function[1].start;
    if (site < &arrlast(patcher->module->sites))
        end = MIN(end, site[1].address);
    return end - function->start;
}

static bool read_disassembly(struct patcher *patcher, struct address_space *space, uint32_t index,
                             struct disassembly *out)
{
    const struct function *function = function_of(patcher, index);
    const struct site *site = module_site_at(patcher->module, function->start);
    uint64_t start = function->start + patcher->bias;
    size_t room = site && site->is_watched ? room_of(patcher, site) : 0;
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!room || !address_space_read(space, start, arraddnptr(bytes, room), room))
        return false;
    bytes[0] = site->original;
    *out = disassembly_of(TAKE(bytes), MIN(function->size, room), start);

    const uint64_t *pinned = patcher->pinned;
    for (size_t at = LOWER_BOUND(i, arrlenu(pinned), pinned[i] <= start);
         at < arrlenu(pinned) && pinned[at] < start + room; at++)
        disassembly_pin(out, pinned[at]);
    return true;
}

static uint32_t *cold_parts_of(const struct patcher *patcher, const struct function *function)
{
    const struct cold_part *parts = patcher->cold_parts;
    uint32_t *found = NULL;
    for (uint32_t n = 0; parts && n < function->name_count; n++) {
        AUTO_FREE char *prefix = text_format("%s.cold", function->names[n]);
        for (size_t at = LOWER_BOUND(i, arrlenu(parts), strcmp(parts[i].name, prefix) < 0);
             at < arrlenu(parts) && text_starts_with(parts[at].name, prefix); at++)
            arrput(found, parts[at].function);
    }
    return found;
}

// A tail call leaves nothing of its function on the stack.
static bool has_frame_at(struct patcher *patcher, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = module_frame_at(patcher->module, address - patcher->bias);
    Dwarf_Op *rule;
    size_t count;
    return frame && dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 &&
           rule->atom == DW_OP_bregx && (rule->number != REGISTER_STACK || rule->number2 != 8);
}

// A switch adds the address of its table to an entry, and jumps there.
static bool is_switch(const struct disassembly *disasm, const struct insn *jump)
{
    return disasm->has_table && jump > disasm->insns && jump->instruction.target_register &&
           jump->instruction.target_register == jump[-1].instruction.sum_register;
}

static bool may_be_tail_call(struct patcher *patcher, const struct disassembly *disasm,
                             const struct insn *jump)
{
    uint64_t target = jump->instruction.target, linked = target - patcher->bias;
    if (!target)
        return !is_switch(disasm, jump) && !has_frame_at(patcher, jump->instruction.address);
    return !disassembly_holds(disasm, target) && // what is in no function is the PLT
           (module_counts_entry(patcher->module, linked) ||
            !module_function_around(patcher->module, linked));
}

// A function too small for a jump traps at every call. So direct calls go by way of a relay,
// which is aimed straight at its stub from the first call on.
static uint64_t relay_for(struct patcher *patcher, struct code *code, uint64_t target)
{
    const struct site *site = module_site_at(patcher->module, target - patcher->bias);
    if (!site || room_of(patcher, site) >= FAR_JUMP_SIZE ||
        !module_counts_entry(patcher->module, site->address))
        return target;
    if (hmgeti(patcher->relays, target) < 0)
        hmput(patcher->relays, target, code_add_relay(code, target));
    return hmget(patcher->relays, target);
}

static void aim_insns(struct patcher *patcher, struct disassembly *disasm, struct code *code,
                      uint32_t **companions)
{
    EACH (insn, disasm->insns) {
        uint64_t target = insn->instruction.target;
        insn->is_tail_call = insn_is_jump(insn) && may_be_tail_call(patcher, disasm, insn);
        if (!target || insn->is_doubtful || disassembly_holds(disasm, target))
            continue;
        const struct function *other =
            module_function_around(patcher->module, target - patcher->bias);
        if (other && other->start + patcher->bias != target) {
            const struct patch *patch = patcher_patch_at(patcher, target);
            uint64_t moved = patch ? relocated(patch->moved, target) : 0;
            insn->destination = moved ? moved : target;
            size_t at = LOWER_BOUND(i, arrlenu(patcher->pinned), patcher->pinned[i] < target);
            if (!patch)
                arrins(patcher->pinned, at, target);
            arrput(*companions, index_of(patcher, other));
        } else if (!other && insn->is_tail_call) {
            uint64_t slot = module_import_slot(patcher->module, target - patcher->bias);
            insn->import_slot = slot ? slot + patcher->bias : 0;
        } else if (other && other->size < FAR_JUMP_SIZE) {
            insn->destination = relay_for(patcher, code, target);
        }
    }
}

static void add_call_thunks(struct patcher *patcher, struct disassembly *disasm, uint32_t caller,
                            struct code *code)
{
    EACH (insn, disasm->insns) {
        const struct instruction *call = &insn->instruction;
        if (call->flow != FLOW_CALL || !call->target || insn->is_doubtful ||
            disassembly_reads_flags_at(disasm, insn + 1))
            continue;
        const struct site *site = module_site_at(patcher->module, call->target - patcher->bias);
        uint32_t offset = (uint32_t)(call->address + call->size - disasm->start);
        if (site)
            insn->destination = call_thunks_add(&patcher->thunks, code,
                                                (struct thunk){0, caller, site->function, offset},
                                                insn->destination);
    }
}

static struct patch *make_patch(struct patcher *patcher, struct address_space *space,
                                uint32_t index)
{
    CLEANUP(disassembly) struct disassembly disasm = {0};
    if (patcher->failure || !read_disassembly(patcher, space, index, &disasm))
        return NULL;
    const struct function *function = function_of(patcher, index);
    struct patch *patch = must_calloc(1, sizeof *patch);
    patch->companions = cold_parts_of(patcher, function);
    jump_tables_pin(&disasm, &disasm, patcher->module, patcher->bias, space);
    EACH (part, patch->companions) {
        CLEANUP(disassembly) struct disassembly cold = {0};
        if (read_disassembly(patcher, space, *part, &cold))
            jump_tables_pin(&cold, &disasm, patcher->module, patcher->bias, space);
    }

    struct stub_writer writer = stub_area_writer(&patcher->stub_area);
    aim_insns(patcher, &disasm, &writer.code, &patch->companions);
    add_call_thunks(patcher, &disasm, index, &writer.code);
    bool is_made = patch_make(&disasm, index, !cold_part_stem(function), &writer, patch);
    if (!shared_memory_commit(&patcher->stub_area.memory, &writer.code))
        patcher->failure = "there was no room left for stubs";
    else
        call_thunks_settle(&patcher->thunks);
    if (is_made && !patcher->failure)
        return patch;
    patch_cleanup(patch);
    free(patch);
    return NULL;
}

const struct patch *patcher_prepare(struct patcher *patcher, struct address_space *space,
                                    uint32_t function)
{
    if (hmgeti(patcher->patches, function) >= 0)
        return hmget(patcher->patches, function);
    struct patch *patch = make_patch(patcher, space, function);
    hmput(patcher->patches, function, patch);
    EACH (companion, patch ? patch->companions : NULL)
        patcher_prepare(patcher, space, *companion);
    return patch;
}

static void write_all_but_entries(struct patcher *patcher, struct address_space *space,
                                  uint32_t function)
{
    AUTO_ARRAY uint32_t *functions = NULL;
    arrput(functions, function);
    for (size_t next = 0; next < arrlenu(functions); next++) {
        const struct patch *patch = hmget(patcher->patches, functions[next]);
        if (!patch)
            continue;
        address_space_write(space, patch->start + 1, patch->patched + 1,
                            arrlenu(patch->patched) - 1);
        EACH (companion, patch->companions) {
            bool is_new = true;
            EACH (known, functions)
                is_new &= *known != *companion;
            if (is_new)
                arrput(functions, *companion);
        }
    }
}

// An open thunk leads past the breakpoint. So in a copy that lacks the patch it would never be
// made, which matters only if it holds more than the entry.
static bool can_be_bypassed(const struct patcher *patcher, const struct patch *patch)
{
    return patch->entry && !patch->takes_flags &&
           (!patcher->has_copies || (!patch->has_tail_calls && !patch->companions));
}

void patcher_note_reload(struct patcher *patcher)
{
    patcher->has_copies = true;
    for (ptrdiff_t i = 0; i < hmlen(patcher->patches); i++) {
        const struct patch *patch = patcher->patches[i].value;
        if (patch && !can_be_bypassed(patcher, patch))
            call_thunks_shut(&patcher->thunks, patcher->patches[i].key, patch->start);
    }
}

// The breakpoint goes last, since it is all that keeps other threads out meanwhile.
void patcher_apply(struct patcher *patcher, struct address_space *space, uint32_t function,
                   bool is_alone)
{
    const struct patch *patch = hmget(patcher->patches, function);
    bool at_once = is_alone && !patch->companions;
    if (!at_once)
        write_all_but_entries(patcher, space, function);
    address_space_write(space, patch->start, patch->patched, at_once ? arrlenu(patch->patched) : 1);

    if (can_be_bypassed(patcher, patch))
        call_thunks_open(&patcher->thunks, function, relocated(patch->moved, patch->start));
    uint64_t relay = hmget(patcher->relays, patch->start);
    if (relay && patch->entry && !patcher->failure)
        patch_target(patcher->stub_area.memory.code +
                         (relay - patcher->stub_area.memory.code_address),
                     relay, patch->entry);
}

void patcher_remove(const struct patcher *patcher, struct address_space *space)
{
    for (ptrdiff_t i = 0; i < hmlen(patcher->patches); i++) {
        const struct patch *patch = patcher->patches[i].value;
        if (patch)
            address_space_write(space, patch->start, patch->original, arrlenu(patch->original));
    }
}
