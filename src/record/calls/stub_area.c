#include "record/calls/stub_area.h"

enum {
    CODE_PER_FUNCTION = 96,
    CODE_PER_THUNK = 32, // of the module's, at the densest
    THUNK_SIZE = 16,
    TAIL_CODE_PER_THUNK = 4,
    LEAST_CODE = 1 << 14,
    NODES_PER_FUNCTION = 32,
    LEAST_NODES = 1 << 18,
    MOST_NODES = 1 << 25,
    SPARE_NODES = 1 << 16,  // for threads that pass the limit at once
    FUNCTIONS_PER_SLOT = 2, // thunks take most of the load
    USUAL_SLOTS = 1 << 15,
    LEAST_SLOTS = 1 << 8, // each is read whenever the counts are gathered
    MOST_SLOTS_PER_FUNCTION = 32,
    MOST_SLOTS = 1 << 22,
    SLOTS_PER_HEAD = 2,
};

static size_t slot_count(const struct count_table *table)
{
    return table->slot_mask / SLOT_SIZE + 1;
}

static struct stub_area sized_for(const struct module *module)
{
    size_t functions = arrlenu(module->sites), slots = USUAL_SLOTS;
    while (slots < functions / FUNCTIONS_PER_SLOT && slots < MOST_SLOTS)
        slots *= 2;
    size_t heads = slots / SLOTS_PER_HEAD;
    while (slots > functions * MOST_SLOTS_PER_FUNCTION && slots > LEAST_SLOTS)
        slots /= 2;
    size_t nodes = MIN(LEAST_NODES + functions * NODES_PER_FUNCTION, MOST_NODES);
    struct count_table table = {
        .slot_mask = (slots - 1) * SLOT_SIZE,
        .head_mask = heads - 1,
        .first_node = CHAINS_HEADS + heads * sizeof(uint32_t),
        .node_bytes = nodes * NODE_SIZE,
    };
    size_t chains_size = table.first_node + (nodes + SPARE_NODES) * NODE_SIZE;
    size_t thunks = 1 + module->binary->code_size / CODE_PER_THUNK,
           near_size = thunks * sizeof(uint64_t);
    size_t code_size =
        LEAST_CODE + functions * CODE_PER_FUNCTION + thunks * (THUNK_SIZE + TAIL_CODE_PER_THUNK);
    return (struct stub_area){{code_size + near_size, slots * SLOT_SIZE + chains_size, near_size},
                              table};
}

const char *stub_area_create(struct address_space *space, pid_t thread, const struct region *region,
                             struct stub_area *out)
{
    *out = sized_for(region->module);
    const char *failure = shared_memory_map(&out->memory, space, thread, region);
    if (failure)
        return failure;
    out->table.origin = region->start;
    out->table.slots = out->memory.table_address;
    out->table.chains = out->table.slots + slot_count(&out->table) * SLOT_SIZE;
    struct code routines = shared_memory_begin(&out->memory);
    code_add_routines(&routines, &out->table);
    shared_memory_commit(&out->memory, &routines);
    return NULL;
}

void stub_area_cleanup(struct stub_area *area)
{
    shared_memory_cleanup(&area->memory);
    arrfree(area->probes);
}

struct stub_writer stub_area_writer(struct stub_area *area)
{
    return (struct stub_writer){shared_memory_begin(&area->memory), area->memory.code_address,
                                &area->probes};
}

static const struct count_slot *slots_of(const struct stub_area *area)
{
    return (const struct count_slot *)area->memory.table;
}

static const struct chains_header *chains_of(const struct stub_area *area)
{
    return (const struct chains_header *)(slots_of(area) + slot_count(&area->table));
}

// The program can write anything there, so nothing is taken on trust.
size_t stub_area_count_places(const struct stub_area *area)
{
    size_t nodes =
        MIN(chains_of(area)->used / NODE_SIZE, area->table.node_bytes / NODE_SIZE + SPARE_NODES);
    return slot_count(&area->table) + nodes;
}

static struct count_node node_for_key(const struct stub_area *area, uint64_t key, uint64_t count)
{
    return (struct count_node){area->table.origin + (uint64_t)((int64_t)key >> 32), 0, count,
                               .site = (uint32_t)key};
}

// Once there is a count, its key is in place.
struct count_node stub_area_count_at(const struct stub_area *area, size_t place)
{
    size_t slots = slot_count(&area->table);
    if (place < slots) {
        const struct count_slot *slot = &slots_of(area)[place];
        uint64_t count = __atomic_load_n(&slot->count, __ATOMIC_ACQUIRE);
        return node_for_key(area, slot->key, count);
    }
    const uint8_t *nodes = (const uint8_t *)chains_of(area) + area->table.first_node;
    const struct count_node *node = (const struct count_node *)nodes + (place - slots);
    return __atomic_load_n(&node->count, __ATOMIC_ACQUIRE) ? *node : (struct count_node){0};
}

bool stub_area_has_overflowed(const struct stub_area *area)
{
    return chains_of(area)->dropped != 0;
}

const struct probe *stub_area_probe(const struct stub_area *area, uint32_t site)
{
    const struct probe *probes = area->probes;
    uint32_t base = (uint32_t)area->memory.code_address; // sites are the low halves of addresses
    size_t at = LOWER_BOUND(i, arrlenu(probes), probes[i].site - base < site - base);
    return at < arrlenu(probes) && probes[at].site == site ? &probes[at] : NULL;
}
