// patcher.h: makes the patches that count calls, for one module at one address.
//
// A function's patch is made once, and the agent of each process in a family that calls it puts it
// in place.
#pragma once

#include "record/calls/call_thunks.h"

struct patcher {
    struct module *module;
    uint64_t bias;
    const struct site *first_site, *end_site;
    struct stub_area stub_area; // mapped
    struct agent_entries agent;
    bool keeps_calls; // see entries_disassemble()

    struct call_thunks thunks;
    bool has_threads, has_forked;
    bool is_full, is_unmapped;
    struct patch_map {
        uint32_t key;        // a function
        struct patch *value; // NULL if it cannot be patched
    } * patches;
    struct cold_part {
        const char *name;
        uint32_t function;
    } * cold_parts;     // array, by name
    uint64_t *pinned;   // array, sorted: where code that is never patched jumps to
    uint64_t *gathered; // array: how much of each node's count is in the table of call edges
};

// The model has the first group of fields.
struct patcher *patcher_new(const struct patcher *model);
void patcher_free(struct patcher *patcher);

// The function's patch, made if there is none yet. NULL if it can have none.
struct patch *patcher_prepare(struct patcher *patcher, uint32_t function);
// An array of what has to be written before a function runs: its patch and its companions', but for
// the bytes that guards are in.
struct patch_part {
    const struct patch *patch;
    size_t from;
};
struct patch_part *patcher_parts(struct patcher *patcher, uint32_t function);
// Gives all that to the agents.
void patcher_offer(struct patcher *patcher, const struct site *site);
// Call once an agent has patched it. Returns whether its calls are counted.
bool patcher_note_call(struct patcher *patcher, const struct site *site);

// Call before a second thread or process can run.
void patcher_expect_company(struct patcher *patcher, bool has_threads, bool has_forked);
// Puts the original code back. No thread may be running.
void patcher_remove(const struct patcher *patcher, struct address_space *space);
