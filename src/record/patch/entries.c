#include "record/patch/entries.h"

#include "agent/protocol.h"
#include "base/bytes.h"
#include "record/patch/detour.h"
#include "record/patch/hooks.h"
#include "record/patch/jump_tables.h"

// The bytes from a function's start to the next one's, but no more than it and its padding.
static size_t room_of(const struct module *module, const struct function *function)
{
    uint64_t end = function->start + function->size;
    if (function == &arrlast(module->binary->functions))
        return function->size;
    if (function[1].start >= end)
        return function->size + MIN(function[1].start - end, LONGEST_PADDING);
    const struct site *sites = module->sites;
    size_t next = LOWER_BOUND(i, arrlenu(sites), sites[i].address <= function->start);
    return (next < arrlenu(sites) ? MIN(end, sites[next].address) : end) - function->start;
}

// Linkers leave zeros between sections.
static bool is_followed_by_fill(const struct function *function, struct code_bytes room)
{
    for (size_t at = function->size; at < room.size; at++)
        if (room.bytes[at])
            return false;
    return room.size > function->size && !(function->is_orderable && function[1].is_orderable);
}

static bool is_cold_part(struct module *module, const struct function *function)
{
    return function->name_count ? cold_part_stem(function) > 0
                                : module_has_frame_at(module, function->start);
}

static void mark_hooks(const struct module *module, struct disassembly *disasm, uint64_t bias)
{
    const struct hooked_place *hooks = module->hooks;
    for (size_t at = LOWER_BOUND(i, arrlenu(hooks), hooks[i].address + bias < disasm->start);
         at < arrlenu(hooks) && hooks[at].address + bias < disasm->end; at++) {
        struct insn *insn = disassembly_insn_at(disasm, hooks[at].address + bias);
        if (hooks[at].is_unwinder)
            disasm->is_unwinder = true;
        else if (insn > disasm->insns && insn[-1].instruction.flow == FLOW_ON)
            insn[-1].precedes_hook = true;
    }
}

struct disassembly entries_disassemble(struct module *module, const struct function *function,
                                       uint64_t bias, bool keeps_calls)
{
    struct code_bytes code = module_code(module, function->start, room_of(module, function));
    code = code.size ? code : module_code(module, function->start, function->size);
    uint8_t *bytes = NULL;
    write_bytes(&bytes, code.bytes, code.size);
    size_t size = MIN(function->size, code.size),
           fill = is_followed_by_fill(function, code) ? code.size - size : 0;
    if (fill)
        memset(bytes + size, PADDING_BYTE, fill);
    struct disassembly disasm = disassembly_of(bytes, size, function->start + bias);
    if (fill)
        memset(bytes + size, 0, fill);
    jump_tables_pin(&disasm, &disasm, module, bias);
    const uint64_t *targets = module->inner_targets;
    for (size_t at = LOWER_BOUND(i, arrlenu(targets), targets[i] <= code.address);
         at < arrlenu(targets) && targets[at] < code.address + code.size; at++)
        disassembly_pin(&disasm, targets[at] + bias);
    EACH (insn, keeps_calls ? disasm.insns : NULL)
        insn->instruction.is_movable &= insn->instruction.flow != FLOW_CALL;
    mark_hooks(module, &disasm, bias);

    const struct site *site = module_site_at(module, function->start);
    disasm.entry = cold_part_stem(function)                    ? ENTRY_UNKNOWN
                   : site && site->way == WAY_SLED             ? ENTRY_SLIDES
                   : (site && site->way) || disasm.is_unwinder ? ENTRY_JUMPS
                                                               : ENTRY_KEPT;
    return disasm;
}

struct survey {
    struct module *module;
    bool *needs_detour;   // for each site
    struct site **spread; // array: those whose patch is more than a jump at the entry

    // How far the last function that was looked at has been decoded.
    const struct function *function;
    struct instruction instruction;
};

static const struct function *function_at(const struct survey *survey, const struct site *site)
{
    return &survey->module->binary->functions[site->function];
}

// Code that cannot be decoded up to there is given the benefit of the doubt.
static bool is_real_jump(struct survey *survey, const struct function *function, uint64_t from,
                         uint64_t target)
{
    struct instruction *at = &survey->instruction;
    if (function != survey->function || at->address > from)
        *at = (struct instruction){function->start};
    survey->function = function;
    struct code_bytes code = module_code(survey->module, function->start, function->size);
    for (size_t next; (next = at->address + at->size - code.address) <= from - code.address;)
        if (next >= code.size ||
            !instruction_decode(code.bytes + next, code.size - next, code.address + next, at))
            return true;
    return at->target == target;
}

static bool starts_instruction(const struct module *module, const struct function *function,
                               uint64_t address)
{
    struct code_bytes code = module_code(module, function->start, function->size);
    struct instruction instruction = {0};
    size_t at = 0;
    while (code.address + at < address && at < code.size &&
           instruction_decode(code.bytes + at, code.size - at, 0, &instruction))
        at += instruction.size;
    return code.address + at == address || (at < code.size && code.address + at < address);
}

static void note_jump(uint64_t from, uint64_t target, void *context)
{
    struct survey *survey = context;
    struct module *module = survey->module;
    const struct site *sites = module->sites;
    size_t index = LOWER_BOUND(i, arrlenu(sites), sites[i].address < target) - 1;
    const struct function *entered = function_at(survey, &sites[index]);
    if (!starts_instruction(module, entered, target))
        return;
    const struct function *source = module_function_around(module, from);
    if (!source || !is_real_jump(survey, source, from, target))
        return;
    survey->needs_detour[index] |= target - entered->start < AGENT_GUARD_SIZE;
    if (source != entered)
        arrput(module->inner_targets, target);
}

static void want(uint8_t *bits, const struct code_segment *segment, uint64_t start, uint64_t size)
{
    for (uint64_t at = start + 1 - segment->address;
         at < start + size - segment->address && at < segment->size; at++)
        bits[at / 8] |= (uint8_t)(1 << at % 8);
}

// Into the bytes that guards cover; or, once there are any, into the functions that are spread.
static void find_jumps(struct survey *survey)
{
    struct module *module = survey->module;
    EACH (segment, module->segments) {
        AUTO_FREE uint8_t *wanted = must_calloc(segment->size / 8 + 1, 1);
        EACH (site, survey->spread)
            want(wanted, segment, (*site)->address, function_at(survey, *site)->size);
        EACH (site, survey->spread ? NULL : module->sites)
            want(wanted, segment, site->address,
                 MIN(AGENT_GUARD_SIZE, function_at(survey, site)->size));
        code_scan_jumps(module_code(module, segment->address, segment->size), wanted, note_jump,
                        survey);
    }
    SORT(module->inner_targets, compare_uint64);
}

// What follows a small function may be data.
static bool has_room_for_guard(struct module *module, const struct function *function)
{
    size_t room = room_of(module, function);
    if (room < AGENT_GUARD_SIZE || function->size >= AGENT_GUARD_SIZE)
        return room >= AGENT_GUARD_SIZE;
    struct code_bytes code = module_code(module, function->start, room);
    struct instruction padding;
    size_t at = function->size;
    while (at < MIN(AGENT_GUARD_SIZE, code.size) &&
           instruction_decode(code.bytes + at, code.size - at, 0, &padding) &&
           padding.flow == FLOW_PADDING)
        at += padding.size;
    return at >= AGENT_GUARD_SIZE || is_followed_by_fill(function, code);
}

// A cold part is a series of blocks, which landing pads and tables may lead to.
static bool starts_with_short_block(const struct module *module, const struct function *function)
{
    struct code_bytes code = module_code(module, function->start, function->size);
    struct instruction instruction = {.flow = FLOW_ON};
    size_t at = 0;
    while (at < AGENT_GUARD_SIZE && instruction.flow == FLOW_ON &&
           instruction_decode(code.bytes + at, code.size - at, 0, &instruction))
        at += instruction.size;
    return at < MIN(AGENT_GUARD_SIZE, code.size);
}

static bool try_way(struct survey *survey, struct site *site, enum entry_way way)
{
    enum entry_way before = site->way;
    const struct function *function = function_at(survey, site);
    if (is_cold_part(survey->module, function))
        return false;
    site->way = way;
    CLEANUP(disassembly)
    struct disassembly disasm = entries_disassemble(survey->module, function, 0, false);
    AUTO_ARRAY struct detour *detours = NULL;
    if (!detours_choose(&disasm, &detours)) {
        site->way = before;
        return false;
    }
    if (arrlen(detours) > 1 || detours->kind == DETOUR_NEAR ||
        (way == WAY_SLED && function->size > AGENT_GUARD_SIZE))
        arrput(survey->spread, site);
    return true;
}

static void choose_way(struct survey *survey, struct site *site)
{
    struct module *module = survey->module;
    const struct function *function = function_at(survey, site);
    site->way = WAY_NONE;
    bool has_room = has_room_for_guard(module, function);
    if (has_room && !survey->needs_detour[site - module->sites] &&
        site->address % CACHE_LINE <= CACHE_LINE - AGENT_GUARD_SIZE) {
        bool is_function = function->name_count && !cold_part_stem(function);
        if (is_function || !starts_with_short_block(module, function) ||
            !is_cold_part(module, function))
            site->way = WAY_GUARD;
        return;
    }
    if (has_room && try_way(survey, site, WAY_DETOUR))
        return;
    struct site *next = site < &arrlast(module->sites) ? site + 1 : NULL;
    if (next && next->way && next->address == site->address + room_of(module, function) &&
        try_way(survey, site, WAY_SLED) && next->way == WAY_GUARD &&
        !try_way(survey, next, WAY_DETOUR))
        site->way = WAY_NONE;
}

static void choose_ways(struct survey *survey)
{
    find_jumps(survey);
    arrfree(survey->spread);
    for (size_t i = arrlenu(survey->module->sites); i-- > 0;)
        choose_way(survey, &survey->module->sites[i]);
}

void entries_survey(struct module_table *table, struct module *module, bool is_program)
{
    if (module->is_surveyed || !module->file.elf)
        return;
    module->is_surveyed = true;
    hooks_find(table, module, is_program);
    if (!module->sites)
        return;
    AUTO_FREE bool *needs_detour = must_calloc(arrlenu(module->sites), sizeof *needs_detour);
    struct survey survey = {module, needs_detour};
    EACH (hook, module->hooks) {
        const struct site *site =
            module_site_at(module, module_function_around(module, hook->address)->start);
        if (site)
            needs_detour[site - module->sites] = true;
    }
    choose_ways(&survey);
    if (survey.spread)
        choose_ways(&survey);

    EACH (site, module->sites)
        module->cramped +=
            site->is_watched && !site->way && !is_cold_part(module, function_at(&survey, site));
    arrfree(survey.spread);
}
