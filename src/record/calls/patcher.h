// patcher.h: patches the functions of one module, at one address, as each is first called.
//
// A function's patch is made once, and written to each process of a family that calls it.
#pragma once

#include "record/calls/call_thunks.h"

struct patcher {
    struct module *module;
    uint64_t bias;
    struct stub_area stub_area;
    struct call_thunks thunks;
    bool
        has_copies; // of the module, in which a function may not be patched though it is in another
    const char *failure; // why there is no stub area, or NULL

    struct patch_map {
        uint32_t key;        // a function
        struct patch *value; // NULL if it cannot be patched
    } * patches;
    struct relay_map {
        uint64_t key, value; // a tiny function's address, and its relay's
    } * relays;
    struct cold_part {
        const char *name;
        uint32_t function;
    } * cold_parts;     // array, by name
    uint64_t *pinned;   // array, sorted: where code that is never patched jumps to
    uint64_t *gathered; // array: how much of each node's count is in the table of call edges
};

struct patcher *patcher_new(struct address_space *space, pid_t thread, const struct region *region);
void patcher_free(struct patcher *patcher);

// The function's patch, made from what `space` holds if there is none yet. NULL if it can have
// none.
const struct patch *patcher_prepare(struct patcher *patcher, struct address_space *space,
                                    uint32_t function);
// Writes a prepared patch over the function's breakpoint. Its companions keep theirs.
void patcher_apply(struct patcher *patcher, struct address_space *space, uint32_t function,
                   bool is_alone);
// Call when the module is mapped afresh at the same address.
void patcher_note_reload(struct patcher *patcher);
// Puts the original code back. No thread may be running.
void patcher_remove(const struct patcher *patcher, struct address_space *space);

// The patch that an address is in, or NULL.
const struct patch *patcher_patch_at(struct patcher *patcher, uint64_t address);
