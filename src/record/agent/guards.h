// guards.h: putting guards and patches into a program's code, and taking them out, also while it
// runs.
#pragma once

#include "record/agent/host.h"
#include "record/calls/counter.h"
#include "record/process/pause.h"

// An area of a host, as huddle sees it.
struct guard_table {
    uint64_t address;
    struct agent_area *head; // with its sites
    struct module *module;
    struct patcher *patcher; // or NULL
};

// Throughout, a pause of NULL means that none of the code has run yet.
void patch_part_write(struct patch_part part, const struct remote *remote, struct pause *pause);
// Gets the threads out of the bytes that guards cover. Call it before anything is written.
void guards_clear_way(const struct guard_table *table, struct pause *pause);
// Those that are due.
void guards_arm(const struct guard_table *table, struct module_table *modules,
                const struct remote *remote, struct pause *pause);

// What is done to all of a host's areas, where they overlap a range.
struct host_work {
    struct host *host;
    struct module_table *module_table;
    struct counter *counter;
    const struct sandbox *sandbox;
    uint64_t start, end;
};
// Each of these pauses the host, and is false if it cannot.
bool host_arm(struct host_work *work);
bool host_remove_detours(struct host_work *work);
// Gives it its own code back. That is protected again if some thread can help before the deadline.
bool host_remove_agent(struct host_work *work, double deadline);
// The same for one whose only thread is stopped.
void host_remove_agent_through(struct host_work *work, const struct remote *remote);
