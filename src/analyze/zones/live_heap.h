// live_heap.h: the live blocks of one process during playback, and what each memory zone holds.
#pragma once

#include "analyze/zones/zone_stack.h"

// An allocator: one of the program's pools, or malloc.
struct pool_key {
    uint64_t id, is_heap;
};

// Set `shared`, and zero the rest.
struct live_heap {
    const struct playback_context *shared;
    struct pool *pools;
    struct usage *usages; // array: two for each memory zone
    uint64_t allocations, bytes;
};

void live_heap_allocate(struct live_heap *heap, struct pool_key pool,
                        const struct allocation *block);
// False if there is no such block.
bool live_heap_free(struct live_heap *heap, struct pool_key pool, uint64_t address,
                    uint64_t time_ns);
void live_heap_reset(struct live_heap *heap, struct pool_key pool, uint64_t time_ns);
// Makes two of a block, if there is one. The second starts at `cut`.
void live_heap_split(struct live_heap *heap, struct pool_key pool, uint64_t address, uint64_t cut);
// What is left has leaked, unless the program was replaced or is still running.
void live_heap_close(struct live_heap *heap, uint64_t time_ns);
void live_heap_cleanup(struct live_heap *heap);
