// entries.h: a table of calls that takes no lock and has no cap.
#pragma once

#include "modules.h"

// The entry for a call, or else NULL and the empty link where it belongs.
LOCAL inline struct entry *find_entry(struct recording *recording, uintptr_t site, uintptr_t caller,
                                      word **link)
{
    uint64_t hash = (site ^ (uint64_t)caller << 23) * UINT64_C(0x9e3779b97f4a7c15);
    *link = &recording->roots[hash >> (64 - ROOT_BITS)];
    for (hash <<= ROOT_BITS;; hash <<= 2) {
        struct entry *entry = (struct entry *)LOAD(*link);
        if (!entry || (entry->site == site && entry->caller == caller &&
                       LOAD(&entry->module->is_loaded) && LOAD(&entry->caller_module->is_loaded)))
            return entry;
        *link = &entry->children[hash >> 62];
    }
}

LOCAL struct entry *entry_numbered(struct recording *recording, uintptr_t number)
{
    struct entry *block = (struct entry *)LOAD(&recording->blocks[number / BLOCK_ENTRIES]);
    return block ? &block[number % BLOCK_ENTRIES] : NULL;
}

LOCAL struct entry *new_entry(struct recording *recording)
{
    if (LOAD(&recording->entry_count) / BLOCK_ENTRIES >= BLOCKS - 1)
        return NULL;
    uintptr_t number = add_to(&recording->entry_count, 1);
    if (!entry_numbered(recording, number)) {
        void *block = pages_new(BLOCK_ENTRIES * sizeof(struct entry));
        if (block && !REPLACE(&recording->blocks[number / BLOCK_ENTRIES], 0, (uintptr_t)block))
            pages_free(block, BLOCK_ENTRIES * sizeof(struct entry));
    }
    return entry_numbered(recording, number);
}

// Threads that race here each leave an entry to be written, but all count in the one that won.
LOCAL struct entry *add_entry(struct recording *recording, uintptr_t site, uintptr_t caller,
                              uint32_t thread)
{
    struct module *module = module_holding(recording, site);
    struct module *caller_module = module_holding(recording, caller ? caller - 1 : 0);
    word *link;
    struct entry *found = find_entry(recording, site, caller, &link); // its module may be back
    if (found)
        return found;
    struct entry *entry = new_entry(recording);
    if (!entry) {
        STORE(&recording->lacked_memory, true);
        STORE(&recording->is_stopped, true);
        return NULL;
    }
    entry->site = site;
    entry->caller = caller;
    entry->module = module;
    entry->caller_module = caller_module;
    entry->time_ns = now_ns() - recording->start_ns;
    entry->thread = thread;
    if (module->number)
        STORE(&module->first_load->has_hooks, true);
    STORE(&entry->is_ready, module->number != 0);
    while (!REPLACE(link, 0, (uintptr_t)entry))
        if ((found = find_entry(recording, site, caller, &link)) != NULL)
            return found;
    return entry;
}
