// ledger.h: the live blocks of one process during playback, and what each memory zone holds.
#pragma once

#include "analyze/zone_stack.h"

// An allocator: one of the program's pools, or malloc.
struct pool_key {
    uint64_t id, is_heap;
};

// Set `stage`, and zero the rest.
struct ledger {
    const struct stage *stage;
    struct pool *pools;
    struct usage *usages; // array: two for each memory zone
    uint64_t allocations, bytes;
};

uint32_t memory_zone_below(struct playback *playback, uint32_t parent, uint32_t name);

void ledger_allocate(struct ledger *ledger, struct pool_key pool, const struct allocation *block);
// False if there is no such block.
bool ledger_free(struct ledger *ledger, struct pool_key pool, uint64_t address, uint64_t time_ns);
void ledger_reset(struct ledger *ledger, struct pool_key pool, uint64_t time_ns);
// What is left has leaked.
void ledger_close(struct ledger *ledger, uint64_t time_ns);
void ledger_cleanup(struct ledger *ledger);
