#include "record/process/process.h"

struct process *process_new(pid_t pid, const struct process *earlier, struct call_edges *edges)
{
    struct process *process = must_calloc(1, sizeof *process);
    process->space = address_space_new(pid);
    process->counter = edges ? counter_new(edges) : NULL;
    process->trap_action = earlier->trap_action;
    process->trap_action_is_lost = earlier->trap_action_is_lost;
    return process;
}

struct process *process_forked(const struct process *parent, pid_t pid, bool shares_memory)
{
    struct process *process = process_new(pid, parent, NULL);
    process->space = address_space_forked(&parent->space, pid);
    process->borrows_memory = shares_memory;
    process->map = code_map_copy(parent->map);
    if (parent->counter)
        process->counter = shares_memory ? counter_shared(parent->counter)
                                         : counter_forked(parent->counter, &process->space);
    return process;
}

void process_free(struct process *process)
{
    counter_free(process->counter);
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
        if (process->counter)
            counter_note_region(process->counter, region);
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

void process_disarm(struct process *process)
{
    if (process->counter && !process->space.is_disarmed)
        counter_stop(process->counter, &process->space);
    address_space_disarm(&process->space);
}
