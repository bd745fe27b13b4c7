#include "record/process/process.h"

struct process *process_new(pid_t pid, const struct process *earlier)
{
    struct process *process = must_calloc(1, sizeof *process);
    process->space = address_space_new(pid);
    process->trap_action = earlier->trap_action;
    process->trap_action_is_lost = earlier->trap_action_is_lost;
    return process;
}

struct process *process_forked(const struct process *parent, pid_t pid, bool shares_memory)
{
    struct process *process = process_new(pid, parent);
    process->space = address_space_forked(&parent->space, pid);
    process->borrows_memory = shares_memory;
    process->map = code_map_copy(parent->map);
    process->why_traced = parent->why_traced;
    return process;
}

void process_free(struct process *process)
{
    translator_free(process->translator);
    address_space_cleanup(&process->space);
    arrfree(process->map);
    arrfree(process->unmapped);
    free(process);
}

void process_map(struct process *process, struct region *regions)
{
    EACH (region, regions) {
        arrput(process->map, *region);
        address_space_map(&process->space, region);
    }
    arrfree(regions);
}

void process_unmap(struct process *process, uint64_t start, uint64_t size)
{
    uint64_t end = start + roundup(size, (uint64_t)getpagesize());
    if (process->translator && code_map_overlaps(process->map, start, end))
        translator_forget(process->translator, start, end);
    if (code_map_overlaps(process->map, start, end))
        code_map_remove(&process->unmapped, start, end);
    code_map_move(&process->map, start, end, &process->unmapped);
    code_map_remove(&process->space.regions, start, end);
}
