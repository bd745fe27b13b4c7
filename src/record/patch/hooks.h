// hooks.h: what in a module's code concerns the agent, besides its functions' entries.
#pragma once

#include "arch/agent_code.h"
#include "record/modules/module_table.h"

// Sets its `hooks`, `hides_system_calls`, `hides_threads` and `is_go`.
void hooks_find(struct module_table *table, struct module *module);

// With no bytes if the file lacks them.
struct code_bytes module_code(const struct module *module, uint64_t address, uint64_t size);
// Moves on to the instruction that holds an address. False if the function cannot be decoded so
// far.
bool module_seek(const struct module *module, const struct function *function, uint64_t address,
                 struct instruction *at);
