// space.h: the breakpoints in one process's memory.
//
// Putting a byte back twice does no harm, so nothing tracks which breakpoints a process still
// has. That is what makes threads, fork and vfork simple.
#pragma once

#include "record/code_map.h"
#include "record/cpu.h"

struct space {
    pid_t pid;
    int memory;             // /proc/PID/mem, or -1 until needed
    struct region *regions; // of the modules that have sites
    uint64_t system_call;   // the address of such an instruction, once it is known
    bool is_disarmed;
};

struct space space_new(pid_t pid);
struct space space_forked(const struct space *parent, pid_t child);
void space_cleanup(struct space *space);

bool space_read(struct space *space, uint64_t address, void *bytes, size_t size);
// As much of it as is mapped. Returns how much that is.
size_t space_read_some(struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(struct space *space, uint64_t address, const void *bytes, size_t size);

// Arms the sites that are due in a new region.
void space_map(struct space *space, const struct region *region);
void space_arm(struct space *space); // again, as more of them are due

// The site, if one of our breakpoints is at the address or was.
struct site *space_breakpoint_at(const struct region *region, uint64_t address);
void space_disarm(struct space *space);

// The address of some system call instruction in the process, or 0.
uint64_t space_find_system_call(struct space *space);
