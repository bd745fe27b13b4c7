#include "record/tracer/breakpoints.h"

#include "base/terminal.h"
#include "record/process/sigtrap.h"

enum {
    STACK_WORDS_SEARCHED = 32 * 1024,
    SLOW_CALLS_TO_WARN_OF = 200000,
};

static const struct function *function_at(const struct region *region, uint64_t address)
{
    return region ? module_function_around(region->module, address - region->bias) : NULL;
}

// The same address may start an instruction in a process that has not got the patch.
static uint64_t stub_past_island(const struct patch *patch, struct address_space *space,
                                 uint64_t address)
{
    uint64_t stub = relocated(patch->islands, address);
    uint8_t bytes[FAR_JUMP_SIZE];
    size_t offset = address - patch->start;
    return stub && address_space_read(space, address, bytes, sizeof bytes) &&
                   !memcmp(bytes, patch->patched + offset,
                           MIN(sizeof bytes, arrlenu(patch->patched) - offset))
               ? stub
               : 0;
}

// Moves a stopped thread off code that is about to change, to the stub that does the same.
static void settle(struct thread *thread)
{
    struct process *process = thread->process;
    struct registers registers;
    struct system_call call;
    if (!cpu_read_registers(thread->id, &registers) || !cpu_read_system_call(thread->id, &call) ||
        call.number >= 0 || sigtrap_is_outstanding(thread))
        return;
    uint64_t address = registers.values[REGISTER_PC];
    const struct patch *patch = counter_patch_at(process->counter, &process->space, address);
    if (!patch || address == patch->start)
        return;
    uint64_t stub = stub_past_island(patch, &process->space, address);
    stub = stub ? stub : relocated(patch->moved, address);
    if (stub)
        cpu_jump(thread->id, stub);
}

static bool was_busy(const struct module *module, uint32_t function)
{
    const struct site *site = module_site_at(module, module->binary->functions[function].start);
    return site && site->was_busy;
}

// A breakpoint keeps threads out of a function, but not those that were inside before it was set.
static void apply(struct breakpoints *breakpoints, struct thread *thread, struct patcher *patcher,
                  uint32_t function, const struct patch *patch)
{
    struct process *process = thread->process;
    bool is_alone = process->thread_count == 1, may_be_in_use = was_busy(patcher->module, function);
    EACH (companion, patch->companions)
        may_be_in_use |= was_busy(patcher->module, *companion);
    if (may_be_in_use && !is_alone) {
        thread_table_freeze(breakpoints->thread_table, process, thread->id);
        EACH_THREAD (other, breakpoints->thread_table)
            if (other != thread && other->process == process)
                settle(other);
    }
    patcher_apply(patcher, &process->space, function, is_alone);
}

// Returns whether the function is patched, which takes the breakpoint's place.
static bool start_counting(struct breakpoints *breakpoints, struct thread *thread,
                           const struct region *region, const struct site *site)
{
    struct process *process = thread->process;
    struct patcher *patcher =
        counter_patcher(process->counter, &process->space, thread->id, region);
    const struct patch *patch = patcher_prepare(patcher, &process->space, site->function);
    if (patch)
        apply(breakpoints, thread, patcher, site->function, patch);
    else if (patcher->failure)
        module_table_note_uncounted(breakpoints->module_table, region->module, NULL,
                                    patcher->failure);
    else
        module_table_note_uncounted(breakpoints->module_table, region->module,
                                    &region->module->binary->functions[site->function],
                                    "its first instruction cannot be moved");
    return patch != NULL;
}

static void count_last_call(struct breakpoints *breakpoints, struct thread *thread,
                            const struct region *region, const struct site *site)
{
    struct registers registers;
    uint64_t return_address;
    struct module *module = region->module;
    if (cpu_read_registers(thread->id, &registers) &&
        address_space_read(&thread->process->space, registers.values[REGISTER_STACK],
                           &return_address, 8))
        counter_add_arrival(thread->process->counter, return_address,
                            module_table_function(breakpoints->module_table, module,
                                                  &module->binary->functions[site->function]));
}

static enum breakpoint take_site(struct breakpoints *breakpoints, struct thread *thread,
                                 const struct region *region, struct site *site, uint64_t time_ns)
{
    struct module_table *table = breakpoints->module_table;
    bool is_recording = !breakpoints->are_removed && !table->is_waiting;
    bool counts = is_recording && thread->process->counter && site->is_watched;
    if (!breakpoints->are_removed && table->is_waiting && site->starts_window)
        return BREAKPOINT_STARTS_WINDOW;
    if (is_recording)
        module_table_note_call(table, region->module, site, thread->id, time_ns);
    if (counts && site->ends_run)
        count_last_call(breakpoints, thread, region, site);
    if (is_recording && site->ends_run)
        return BREAKPOINT_ENDS_RUN;
    if (!counts || !start_counting(breakpoints, thread, region, site))
        address_space_write(&thread->process->space, site->address + region->bias, &site->original,
                            1);
    return BREAKPOINT_PASSED;
}

static void note_slow_call(struct breakpoints *breakpoints, const struct function *function)
{
    if (++breakpoints->slow_calls == SLOW_CALLS_TO_WARN_OF && function && function->name_count)
        warn_of(error_hint(error_new("%s has no room for a patch, so its calls are counted slowly",
                                     function->names[0]),
                           "if that takes too long, leave it out with --exclude"));
}

static uint64_t stub_for_trap(struct process *process, uint64_t address)
{
    const struct patch *patch =
        process->counter ? counter_patch_at(process->counter, &process->space, address) : NULL;
    return patch ? relocated(patch->traps, address) : 0;
}

enum breakpoint breakpoint_take(struct breakpoints *breakpoints, struct thread *thread,
                                uint64_t time_ns)
{
    struct process *process = thread->process;
    uint64_t address;
    const struct region *region = cpu_trap_address(thread->id, &address)
                                      ? code_map_find(process->space.regions, address)
                                      : NULL;
    struct site *site = region ? address_space_breakpoint_at(region, address) : NULL;
    if (!site && !(region && stub_for_trap(process, address)))
        return BREAKPOINT_FOREIGN;
    cpu_jump(thread->id, address);
    sigtrap_repair_after_breakpoint(thread);

    enum breakpoint kind =
        site ? take_site(breakpoints, thread, region, site, time_ns) : BREAKPOINT_PASSED;
    uint64_t stub = kind == BREAKPOINT_PASSED && !breakpoints->are_removed
                        ? stub_for_trap(process, address)
                        : 0;
    if (stub) {
        cpu_jump(thread->id, stub);
        note_slow_call(breakpoints, function_at(region, address));
    }
    return kind;
}

// Any word on the stack that points into a function may be a return address.
static void mark_busy_functions(struct thread *thread)
{
    static uint64_t words[1 + STACK_WORDS_SEARCHED];
    struct address_space *space = &thread->process->space;
    struct registers registers;
    if (!cpu_read_registers(thread->id, &registers))
        return;
    words[0] = registers.values[REGISTER_PC];
    size_t count = 1 + address_space_read_some(space, registers.values[REGISTER_STACK] / 8 * 8,
                                               words + 1, sizeof words - sizeof *words) /
                           sizeof *words;
    for (size_t i = 0; i < count; i++) {
        const struct region *region = code_map_find(space->regions, words[i]);
        const struct function *function = function_at(region, words[i]);
        struct site *site = function ? module_site_at(region->module, function->start) : NULL;
        if (site)
            site->was_busy = true;
    }
}

void breakpoints_arm_all(struct breakpoints *breakpoints)
{
    module_table_open_window(breakpoints->module_table);
    thread_table_freeze(breakpoints->thread_table, NULL, 0);
    EACH_THREAD (thread, breakpoints->thread_table)
        if (thread->process->counter && thread->process->thread_count > 1)
            mark_busy_functions(thread);
    AUTO_ARRAY struct process **processes = thread_table_processes(breakpoints->thread_table);
    EACH (process, processes)
        address_space_arm(&(*process)->space);
}

void breakpoints_remove_all(struct breakpoints *breakpoints, pid_t stopped)
{
    breakpoints->are_removed = true;
    thread_table_freeze(breakpoints->thread_table, NULL, stopped);
    EACH_THREAD (thread, breakpoints->thread_table)
        if (thread->process->counter)
            settle(thread);
    EACH_THREAD (thread, breakpoints->thread_table)
        process_disarm(thread->process);
}
