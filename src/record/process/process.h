// process.h: the life of a traced process, and of its code.
#pragma once

#include "record/branches/translator.h"
#include "record/process/tracee.h"

// With an address space of its own, after exec. Fork and exec both hand on SIGTRAP's action.
struct process *process_new(pid_t pid, const struct process *earlier);
struct process *process_forked(const struct process *parent, pid_t pid, bool shares_memory);
void process_free(struct process *process);

// Takes in an array of new regions, and frees it.
void process_map(struct process *process, struct region *regions);
void process_unmap(struct process *process, uint64_t start, uint64_t size);
