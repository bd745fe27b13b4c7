// space.h: the breakpoints in one process's memory.
//
// Putting a byte back twice does no harm, so nothing tracks which breakpoints a process still
// has. That is what makes threads, fork and vfork simple.
#pragma once

#include "record/catalog.h"

// A range of memory that holds a watched module's code.
struct region {
    uint64_t start, end;
    uint64_t bias; // run-time address less link-time address
    struct module *module;
};

struct space {
    pid_t pid;
    int memory;             // /proc/PID/mem, or -1 until needed
    struct region *regions; // array
    bool is_disarmed;
};

struct space space_new(pid_t pid);
struct space space_forked(const struct space *parent, pid_t child);
void space_cleanup(struct space *space);

bool space_read(struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(struct space *space, uint64_t address, const void *bytes, size_t size);

struct mapping {
    uint64_t start, end, offset;
};
// Arms the module's functions in a new executable mapping, but for those already called.
void space_map(struct space *space, struct module *module, struct mapping mapping);
// The same for all that a program has mapped as it starts.
void space_map_program(struct space *space, struct catalog *catalog);
void space_unmap(struct space *space, uint64_t start, uint64_t size);

// If one of our breakpoints is at the address, or was, takes it out and returns its site.
struct site *space_take_breakpoint(struct space *space, uint64_t address, struct module **module);
void space_disarm(struct space *space);

// The address of some system call instruction in the process, or 0.
uint64_t space_find_system_call(struct space *space);
