// code_cache.h: one module's code, translated a function at a time to count its branches.
//
// A block's own instructions are copied as they are. Its ending counts which way it goes, and goes
// on in the cache. The stack holds the program's own return addresses, and the program's code is
// never changed, so a thread can move between the two at any of its own instructions.
#pragma once

#include "arch/trace_table.h"
#include "record/process/shared_memory.h"

// A way out of a block. Addresses are the program's own, at run time.
struct edge {
    struct module *module;
    uint64_t bias;
    uint64_t start, from, end, target; // as in struct branch; no target if it is indirect
    uint16_t kind;
    bool is_before_join;
    uint64_t gathered; // how much of its count is in the profile
};

// Where a thread goes on natively if its burst ends at the edge.
uint64_t edge_resumes_at(const struct edge *edge);

enum place_kind {
    PLACE_BLOCK,
    PLACE_EXIT,   // a jump to a breakpoint, until its target is translated
    PLACE_NATIVE, // a breakpoint for an instruction that has to run where it is
};

// A stretch of the cache.
struct place {
    uint64_t address, original;
    uint32_t size; // of what stands for the original one to one
    uint8_t kind;
    uint8_t lowered; // the stack, when the block's ending reads its target
};

struct code_cache {
    struct module *module;
    uint64_t bias;
    struct shared_memory memory; // with no code if it could not be mapped
    struct trace_routines routines;
    struct edge **edges;  // the process's array, whose first is not used
    struct place *places; // array, by address
    struct unit_map {
        uint64_t key;        // where a function starts, or a block outside any
        struct place *value; // array: its blocks, by their originals
    } * units;
};
void code_cache_cleanup(struct code_cache *cache);

// Where the instruction at an address is in the cache, translating it if need be; or 0.
uint64_t code_cache_translate(struct code_cache *cache, struct address_space *space,
                              uint64_t address);
const struct place *code_cache_place_at(const struct code_cache *cache,
                                        uint64_t address); // or NULL
void code_cache_link(struct code_cache *cache, const struct place *exit, uint64_t translation);
