#include "record/tally.h"

struct edge {
    uint32_t caller, callee, site, flags;
};

// A count is below zero while a tail call is gathered and its arrival is not.
struct edge_map {
    struct edge key;
    int64_t value;
};

// The sites that a PLT entry may lead to, going by its name.
struct import_map {
    struct import {
        struct module *module;
        uint64_t address;
    } key;
    struct candidate {
        struct module *module;
        const struct function *function;
    } * value;
};

static void add(struct tally *tally, struct edge edge, int64_t count)
{
    ptrdiff_t at = hmgeti(tally->edges, edge);
    if (at < 0)
        hmput(tally->edges, edge, count);
    else
        tally->edges[at].value += count;
}

static struct edge edge_from(struct tally *tally, const struct region *map, uint64_t return_address,
                             uint32_t callee)
{
    const struct region *region = code_map_find(map, return_address - 1);
    if (!region)
        return (struct edge){catalog_function(tally->catalog, NULL, NULL), callee};
    struct module *module = region->module;
    catalog_need_symbols(tally->catalog, module);
    uint64_t end = return_address - region->bias;
    const struct function *caller = module_function_around(module, end - 1);
    const uint8_t *call = elf_file_bytes(&module->file, end - FAR_JUMP_SIZE, FAR_JUMP_SIZE);
    return (struct edge){
        .caller = catalog_function(tally->catalog, module, caller),
        .callee = callee,
        .site =
            caller && (caller->name_count || module->is_own) ? (uint32_t)(end - caller->start) : 0,
        .flags = call && instruction_ends_direct_call(call + FAR_JUMP_SIZE) ? 0 : CALL_INDIRECT,
    };
}

void tally_add_arrival(struct tally *tally, const struct region *map, uint64_t return_address,
                       uint32_t callee)
{
    add(tally, edge_from(tally, map, return_address, callee), 1);
}

static struct candidate *exporters_of(struct catalog *catalog, const char *name)
{
    struct candidate *found = NULL;
    EACH (module, name ? catalog->modules : NULL) {
        uint64_t address = (*module)->is_own ? module_export_named(*module, name) : 0;
        if (module_counts_entry(*module, address))
            arrput(found, ((struct candidate){*module, module_function_around(*module, address)}));
    }
    return found;
}

// Of the functions of its name, a PLT entry led to the one that has such arrivals to show.
static bool resolve_import(struct tally *tally, const struct region *map, struct import import,
                           uint64_t return_address, uint32_t *callee)
{
    if (hmgeti(tally->imports, import) < 0) {
        const char *name = module_import_at(import.module, import.address);
        hmput(tally->imports, import, exporters_of(tally->catalog, name));
    }
    struct candidate *candidates = hmget(tally->imports, import);
    EACH (candidate, candidates) {
        if (!module_site_at(candidate->module, candidate->function->start)->was_called)
            continue;
        *callee = catalog_function(tally->catalog, candidate->module, candidate->function);
        struct edge arrivals = edge_from(tally, map, return_address, *callee);
        if (hmget(tally->edges, arrivals) > 0)
            return true;
    }
    return false;
}

static bool find_tail_callee(struct tally *tally, const struct region *map, uint64_t target,
                             uint64_t return_address, uint32_t *callee)
{
    const struct region *region = code_map_find(map, target);
    if (!region || !region->module->is_own)
        return false;
    struct module *module = region->module;
    uint64_t linked = target - region->bias;
    const struct function *function = module_function_around(module, linked);
    if (!function)
        return resolve_import(tally, map, (struct import){module, linked}, return_address, callee);
    if (!module_counts_entry(module, linked) || !module_site_at(module, linked)->was_called)
        return false;
    *callee = catalog_function(tally->catalog, module, function);
    return true;
}

// Returns whether it is dealt with. A tail call whose callee is not known yet may be later.
static bool gather_node(struct tally *tally, const struct region *map,
                        const struct patcher *patcher, struct count_node node, bool tail_calls)
{
    const struct probe *probe = annex_probe(&patcher->annex, node.site);
    if (!probe || (probe->offset != 0) != tail_calls)
        return false;
    struct module *module = patcher->module;
    uint32_t self =
        catalog_function(tally->catalog, module, &module->binary->functions[probe->function]);
    uint32_t callee = self;
    int64_t count = (int64_t)node.count;
    if (tail_calls) {
        // The PLT's pointer is the best guide, but leads nowhere until it is bound.
        if (!find_tail_callee(tally, map, node.target, node.return_address, &callee) &&
            !find_tail_callee(tally, map, probe->target, node.return_address, &callee))
            return false;
        uint32_t flags = CALL_TAIL | (probe->target ? 0 : CALL_INDIRECT);
        add(tally, (struct edge){self, callee, probe->offset, flags}, count);
    }
    add(tally, edge_from(tally, map, node.return_address, callee), tail_calls ? -count : count);
    return true;
}

static void gather_gates(struct tally *tally, struct patcher *patcher)
{
    struct module *module = patcher->module;
    for (struct gate *gate = patcher->gates.all;
         gate && gate < patcher->gates.all + patcher->gates.settled; gate++) {
        uint64_t count = gates_count(&patcher->gates, gate);
        if (count <= gate->gathered)
            continue;
        struct edge edge = {
            catalog_function(tally->catalog, module, &module->binary->functions[gate->caller]),
            catalog_function(tally->catalog, module, &module->binary->functions[gate->callee]),
            gate->offset};
        add(tally, edge, (int64_t)(count - gate->gathered));
        gate->gathered = count;
    }
}

static void gather_from(struct tally *tally, struct patcher *patcher, const struct region *map,
                        bool tail_calls)
{
    size_t places = annex_count_places(&patcher->annex);
    while (arrlenu(patcher->gathered) < places)
        arrput(patcher->gathered, 0);
    for (size_t i = 0; i < places; i++) {
        struct count_node news = annex_count_at(&patcher->annex, i);
        news.count -= MIN(news.count, patcher->gathered[i]);
        if (news.count && gather_node(tally, map, patcher, news, tail_calls))
            patcher->gathered[i] += news.count;
    }
    if (!tail_calls)
        gather_gates(tally, patcher);
    if (annex_has_overflowed(&patcher->annex))
        catalog_note_uncounted(tally->catalog, patcher->module, NULL,
                               "the table of counts was full");
}

static void forget_imports(struct tally *tally)
{
    for (ptrdiff_t i = 0; i < hmlen(tally->imports); i++)
        arrfree(tally->imports[i].value);
    hmfree(tally->imports);
}

void tally_gather(struct tally *tally, struct patcher *const *patchers, const struct region *map)
{
    for (int tail_calls = 0; tail_calls < 2; tail_calls++)
        EACH (patcher, patchers)
            if ((*patcher)->annex.memory.code)
                gather_from(tally, *patcher, map, tail_calls);
    forget_imports(tally); // another module may have the name by the next time
}

void tally_publish(const struct tally *tally)
{
    struct profile *profile = tally->catalog->profile;
    arrfree(profile->calls);
    for (ptrdiff_t i = 0; i < hmlen(tally->edges); i++) {
        struct edge edge = tally->edges[i].key;
        if (tally->edges[i].value > 0)
            arrput(profile->calls,
                   ((struct call_count){edge.caller, edge.callee, edge.site, edge.flags,
                                        (uint64_t)tally->edges[i].value}));
    }
}

void tally_cleanup(struct tally *tally)
{
    hmfree(tally->edges);
}
