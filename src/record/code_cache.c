#include "record/code_cache.h"

#include "capture/profile.h"
#include "record/jump_tables.h"

enum {
    LONGEST_STRAY_BLOCK = 256
};

struct translator {
    struct code_cache *cache;
    const struct listing *listing;
    struct code code;
    struct place *blocks, *blocks_before; // of this pass, and of the last
};

uint64_t edge_resumes_at(const struct edge *edge)
{
    if (edge->kind == BRANCH_NOT_TAKEN || edge->kind == BRANCH_NONE)
        return edge->end;
    return edge->kind == BRANCH_JUMP && edge->target ? edge->target : edge->from;
}

static uint64_t find_in(const struct place *blocks, uint64_t address)
{
    size_t after = LOWER_BOUND(i, arrlenu(blocks), blocks[i].original <= address);
    const struct place *block = after ? &blocks[after - 1] : NULL;
    return block && address - block->original <= block->size
               ? block->address + (address - block->original)
               : 0;
}

// A function's first call has to pass through the tracer, which takes note of it.
static uint64_t known_translation(struct translator *translator, uint64_t target)
{
    struct code_cache *cache = translator->cache;
    if (listing_step_at(translator->listing, target))
        return translator->blocks_before ? find_in(translator->blocks_before, target)
                                         : code_end(&translator->code);
    const struct site *site = module_site_at(cache->module, target - cache->bias);
    return !site || site->was_called ? find_in(hmget(cache->units, target), target) : 0;
}

static void add_jump(struct translator *translator, uint64_t target)
{
    struct code *code = &translator->code;
    uint64_t translation = known_translation(translator, target);
    if (translation) {
        code_add_jump(code, translation);
        return;
    }
    uint64_t relay = code_add_relay(code, code_end(code));
    patch_target(code->bytes + (relay - code->address), relay, code_end(code));
    arrput(code->bytes, cpu_breakpoint);
    arrput(translator->cache->places, ((struct place){relay, target, FAR_JUMP_SIZE, PLACE_EXIT}));
}

static uint32_t add_count(struct translator *translator, struct edge edge, enum branch_kind kind)
{
    struct code_cache *cache = translator->cache;
    edge.kind = kind;
    edge.target = kind == BRANCH_JUMP || kind == BRANCH_CALL ? edge.target : 0;
    uint32_t number = (uint32_t)arrlen(*cache->edges);
    arrput(*cache->edges, edge);
    code_add_count(&translator->code, cache->routines.start, number);
    return number;
}

// Returns how far it lowers the stack to read a target.
static unsigned add_ending(struct translator *translator, struct edge edge,
                           const struct instruction *last)
{
    struct code *code = &translator->code;
    uint64_t routines = translator->cache->routines.start;
    if (last->flow == FLOW_BRANCH) {
        size_t mark = code_begin_if_taken(code, last);
        add_count(translator, edge, BRANCH_JUMP);
        add_jump(translator, last->target);
        code_end_if_taken(code, mark);
        add_count(translator, edge, BRANCH_NOT_TAKEN);
        return 0;
    }
    if (last->flow == FLOW_END) {
        add_count(translator, edge, BRANCH_RETURN);
        return code_add_routing(code, routines, last, 0);
    }
    uint32_t number =
        add_count(translator, edge, last->flow == FLOW_CALL ? BRANCH_CALL : BRANCH_JUMP);
    if (!last->target)
        return code_add_routing(code, routines, last, number);
    if (last->flow == FLOW_CALL)
        code_add_return_address(code, last);
    add_jump(translator, last->target);
    return 0;
}

static bool is_plain(const struct step *step)
{
    const struct instruction *instruction = &step->instruction;
    return (instruction->flow == FLOW_ON || instruction->flow == FLOW_PADDING) &&
           instruction->is_movable;
}

// Returns the step after the block.
static const struct step *add_block(struct translator *translator, const struct step *first)
{
    struct code_cache *cache = translator->cache;
    struct code *code = &translator->code;
    const struct step *step = first,
                      *end = translator->listing->steps + arrlen(translator->listing->steps);
    struct edge edge = {cache->module, cache->bias, first->instruction.address,
                        first->instruction.address};
    struct place block = {code_end(code), edge.start};
    bool is_open = true;
    for (; is_open && is_plain(step);
         is_open = ++step < end && !step->is_target && !step->is_pinned) {
        code_add_moved(code, &step->instruction, 0);
        edge.from = step->instruction.flow == FLOW_PADDING ? edge.from : step->instruction.address;
    }
    block.size = (uint32_t)(code_end(code) - block.address);
    size_t index = arrlenu(cache->places);
    arrput(cache->places, block);
    code_add_stack_check(code);

    const struct instruction *last = is_open ? &step++->instruction : NULL;
    edge.end = edge.start + block.size + (last ? last->size : 0);
    edge.is_before_join = step < end && step->is_target;
    bool runs_on = !last || last->flow == FLOW_BRANCH;
    if (last && !instruction_is_translatable(last)) {
        arrput(cache->places, ((struct place){code_end(code), last->address, 0, PLACE_NATIVE}));
        arrput(code->bytes, cpu_breakpoint);
    } else if (last) {
        edge.from = last->address;
        edge.target = last->target;
        cache->places[index].lowered = (uint8_t)add_ending(translator, edge, last);
    } else {
        add_count(translator, edge, BRANCH_NONE);
    }
    if (runs_on && step == end)
        add_jump(translator, edge.end);
    arrput(translator->blocks, block);
    return step;
}

// The first pass finds out where each block goes, which the jumps between them need.
static struct place *translate_unit(struct code_cache *cache, const struct listing *listing)
{
    struct translator translator = {cache, listing, shared_memory_begin(&cache->memory)};
    size_t places = arrlenu(cache->places), edges = arrlenu(*cache->edges);
    for (int pass = 0; pass < 2; pass++) {
        arrfree(translator.code.bytes);
        arrsetlen(cache->places, places);
        arrsetlen(*cache->edges, edges);
        translator.blocks_before = TAKE(translator.blocks);
        for (const struct step *step = listing->steps;
             step < listing->steps + arrlen(listing->steps);)
            step = add_block(&translator, step);
        arrfree(translator.blocks_before);
    }
    bool is_usable = !translator.code.is_out_of_reach && arrlen(*cache->edges) <= MOST_EDGES;
    if (shared_memory_commit(&cache->memory, &translator.code) && is_usable)
        return translator.blocks;
    arrfree(translator.blocks);
    arrsetlen(cache->places, places);
    arrsetlen(*cache->edges, edges);
    return NULL;
}

static uint8_t *read_without_breakpoints(const struct code_cache *cache, struct space *space,
                                         uint64_t start, size_t size)
{
    uint8_t *bytes = NULL;
    size = space_read_some(space, start, arraddnptr(bytes, size), size);
    arrsetlen(bytes, size);
    const struct site *sites = cache->module->sites;
    uint64_t linked = start - cache->bias;
    for (size_t at = LOWER_BOUND(i, arrlenu(sites), sites[i].address < linked);
         at < arrlenu(sites) && sites[at].address < linked + size; at++)
        if (bytes[sites[at].address - linked] == cpu_breakpoint)
            bytes[sites[at].address - linked] = sites[at].original;
    return bytes;
}

static size_t first_block_size(const uint8_t *bytes, uint64_t start)
{
    size_t size = 0;
    struct instruction instruction = {.flow = FLOW_ON};
    while ((instruction.flow == FLOW_ON || instruction.flow == FLOW_PADDING) &&
           instruction_decode(bytes + size, arrlenu(bytes) - size, start + size, &instruction))
        size += instruction.size;
    return size;
}

// The kernel aborts a restartable sequence only where the program said that it is.
static bool has_restartable_sequence(const struct code_cache *cache, const struct listing *listing)
{
    const struct code_range *descriptors = &cache->module->restartable_sequences;
    EACH (step, descriptors->size ? listing->steps : NULL)
        if (step->instruction.reference - cache->bias - descriptors->start < descriptors->size)
            return true;
    return false;
}

// A whole function, or with no size one block.
static const struct place *unit_at(struct code_cache *cache, struct space *space, uint64_t start,
                                   size_t size)
{
    if (hmgeti(cache->units, start) >= 0)
        return hmget(cache->units, start);
    uint8_t *bytes =
        read_without_breakpoints(cache, space, start, size ? size : LONGEST_STRAY_BLOCK);
    size = size ? arrlenu(bytes) : first_block_size(bytes, start);
    arrsetlen(bytes, size);
    CLEANUP(listing) struct listing listing = listing_of(bytes, size, start);
    jump_tables_pin(&listing, &listing, cache->module, cache->bias, space);
    struct place *blocks = arrlen(listing.steps) && !has_restartable_sequence(cache, &listing)
                               ? translate_unit(cache, &listing)
                               : NULL;
    hmput(cache->units, start, blocks);
    return blocks;
}

uint64_t code_cache_translate(struct code_cache *cache, struct space *space, uint64_t address)
{
    if (!cache->memory.code)
        return 0;
    const struct function *function = module_function_around(cache->module, address - cache->bias);
    const struct place *whole =
        function ? unit_at(cache, space, function->start + cache->bias, function->size) : NULL;
    uint64_t translation = find_in(whole, address);
    if (translation || (function && !whole))
        return translation;
    return find_in(unit_at(cache, space, address, 0), address);
}

const struct place *code_cache_place_at(const struct code_cache *cache, uint64_t address)
{
    size_t after = LOWER_BOUND(i, arrlenu(cache->places), cache->places[i].address <= address);
    return after ? &cache->places[after - 1] : NULL;
}

void code_cache_link(struct code_cache *cache, const struct place *exit, uint64_t translation)
{
    if (translation - cache->memory.code_address < cache->memory.code_size)
        patch_target(cache->memory.code + (exit->address - cache->memory.code_address),
                     exit->address, translation);
}

void code_cache_cleanup(struct code_cache *cache)
{
    for (ptrdiff_t i = 0; i < hmlen(cache->units); i++)
        arrfree(cache->units[i].value);
    hmfree(cache->units);
    arrfree(cache->places);
    shared_memory_cleanup(&cache->memory);
}
