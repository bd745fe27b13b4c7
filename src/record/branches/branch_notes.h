// branch_notes.h: from counted edges to the branches and calls of a profile.
#pragma once

#include "record/branches/code_cache.h"

// A place in a module, at link time.
struct spot {
    struct module *module; // NULL if it is in none
    uint64_t address;
};

// Starts zeroed but for the module table. Only the user's own modules are noted.
struct branch_notes {
    struct module_table *module_table;
    struct call_map *calls;
    struct import_route *imports;
};
void branch_notes_cleanup(struct branch_notes *notes);

void branch_notes_add(struct branch_notes *notes, const struct edge *edge, struct spot to,
                      uint64_t count);
// Replaces the calls of the module table's profile.
void branch_notes_publish(struct branch_notes *notes);
