// shared_memory.h: memory that huddle adds to a process, for code of its own and a table.
//
// The tracer maps the same pages. So it writes code without a system call, and what the table
// holds outlives a SIGKILL. Only the pages that are used cost memory.
#pragma once

#include "arch/instruction.h"
#include "record/process/address_space.h"

struct shared_memory {
    size_t code_size, table_size; // set these first; the table may be empty
    size_t near_size;      // and this: how much of the end of the code is writable data instead
    uint8_t *code, *table; // the tracer's views
    uint64_t code_address, table_address;
    size_t code_used;
};

// Has a stopped thread map it, with the code near the region. Returns why it could not, or NULL.
const char *shared_memory_map(struct shared_memory *memory, struct address_space *space,
                              pid_t thread, const struct region *region);
void shared_memory_keep_from_children(const struct shared_memory *memory,
                                      struct address_space *space, pid_t thread);
void shared_memory_unmap(const struct shared_memory *memory, struct address_space *space,
                         pid_t thread);
void shared_memory_cleanup(struct shared_memory *memory);

struct code shared_memory_begin(const struct shared_memory *memory);
// Adds the code if there is room, and frees it. Once something has not fitted, nothing does.
bool shared_memory_commit(struct shared_memory *memory, struct code *code);
// Gives the table's pages back. The code stays, since a thread may still be in it.
void shared_memory_drop_table(struct shared_memory *memory);
