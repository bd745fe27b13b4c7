#include "import/perf/replay.h"

enum {
    MISC_HAS_BUILD_ID = 1 << 14, // newer than some systems' headers
    BUILD_ID_BYTES = 20,
};

// The bias of these regions leads to an offset in the file, which may never have to be opened.
struct process_map {
    uint32_t key;
    struct region *value;
};

static struct region **map_of(struct perf_replay *replay, uint32_t process)
{
    if (hmgeti(replay->processes, process) < 0)
        hmput(replay->processes, process, NULL);
    return &hmgetp(replay->processes, process)->value;
}

static void replace_map(struct perf_replay *replay, uint32_t process, struct region *with)
{
    struct region **map = map_of(replay, process);
    arrfree(*map);
    *map = with;
}

static bool is_of_kernel(struct perf_record record)
{
    return (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static void add_mapping(struct perf_replay *replay, struct perf_record record)
{
    struct reader *in = &record.body;
    uint32_t process = (uint32_t)read_uint(in, 8);
    struct mapping mapping = {read_uint(in, 8)};
    mapping.end = mapping.start + read_uint(in, 8);
    mapping.offset = read_uint(in, 8);
    struct build_id id = {0};
    if (record.type == PERF_RECORD_MMAP2) {
        const uint8_t *identity = read_bytes(in, 4 + BUILD_ID_BYTES);
        if (identity && (record.misc & MISC_HAS_BUILD_ID))
            id = build_id_of_note(identity + 4, MIN(*identity, BUILD_ID_BYTES));
        read_uint(in, 8); // protection and flags
    }
    const char *path = read_string(in);
    if (in->failed || !*path || mapping.end <= mapping.start || is_of_kernel(record) ||
        (record.misc & PERF_RECORD_MISC_MMAP_DATA))
        return;
    struct perf_module *module = perf_module_at(&replay->modules, path, *id.text ? &id : NULL);
    if (!module->first_mapping.end)
        module->first_mapping = mapping;
    struct region **map = map_of(replay, process);
    code_map_remove(map, mapping.start, mapping.end);
    arrput(*map, ((struct region){mapping.start, mapping.end, mapping.start - mapping.offset,
                                  &module->base}));
}

// For a process that was there before it, perf makes up a fork and then lists the mappings.
static void add_fork(struct perf_replay *replay, struct perf_record record)
{
    uint32_t child = (uint32_t)uint_at(record.body, 0, 4);
    uint32_t parent = (uint32_t)uint_at(record.body, 4, 4);
    struct profile *profile = replay->modules.import->profile;
    profile_name_thread(profile, (uint32_t)uint_at(record.body, 8, 4),
                        profile_thread_name(profile, (uint32_t)uint_at(record.body, 12, 4)));
    if (child != parent && !(record.misc & PERF_RECORD_MISC_FORK_EXEC))
        replace_map(replay, child, code_map_copy(*map_of(replay, parent)));
}

static void add_name(struct perf_replay *replay, struct perf_record record)
{
    uint32_t process = (uint32_t)read_uint(&record.body, 4);
    uint32_t thread = (uint32_t)read_uint(&record.body, 4);
    profile_name_thread(replay->modules.import->profile, thread, read_string(&record.body));
    if (record.misc & PERF_RECORD_MISC_COMM_EXEC)
        replace_map(replay, process, NULL);
}

static uint32_t unknown_code(struct perf_replay *replay, struct perf_module **module,
                             const char *path)
{
    if (!*module)
        *module = perf_module_at(&replay->modules, path, NULL);
    return perf_module_spot(&replay->modules, *module, 0).function;
}

static uint32_t kernel_code(struct perf_replay *replay)
{
    return unknown_code(replay, &replay->kernel, "[kernel.kallsyms]");
}

// Busy regions work their way to the front of the map, where the search starts.
static struct perf_spot spot_at(struct perf_replay *replay, struct region *map, uint64_t address)
{
    const struct region *found = code_map_find(map, address);
    if (!found)
        return (struct perf_spot){unknown_code(replay, &replay->nowhere, "[unknown]")};
    struct region region = *found;
    ptrdiff_t at = found - map;
    map[at] = map[at / 2];
    map[at / 2] = region;
    return perf_module_spot(&replay->modules, (struct perf_module *)region.module,
                            address - region.bias);
}

// The kernel's frames are one, as they cannot be told apart.
static void push_frame(struct perf_replay *replay, struct region *map, uint64_t context,
                       uint64_t address)
{
    if (context == PERF_CONTEXT_USER) {
        uint32_t function = spot_at(replay, map, address).function;
        arrput(replay->stack, function);
    } else if (!arrlen(replay->stack) || arrlast(replay->stack) != kernel_code(replay)) {
        arrput(replay->stack, kernel_code(replay));
    }
}

// Each context starts with where it stopped. The rest are return addresses, and one that follows a
// call which never returns lies in the next function. Returns the number of the user's frames.
static size_t push_chain(struct perf_replay *replay, struct region *map, uint64_t context,
                         struct reader chain)
{
    size_t user_frames = 0;
    for (bool is_return = false; reader_left(&chain);) {
        uint64_t entry = read_uint(&chain, 8);
        bool is_marker = entry >= PERF_CONTEXT_MAX;
        if (is_marker) {
            context = entry;
        } else {
            push_frame(replay, map, context, entry - is_return);
            user_frames += context == PERF_CONTEXT_USER;
        }
        is_return = !is_marker;
    }
    return user_frames;
}

// With --call-graph lbr, the branches are the calls that have yet to return.
static void push_open_calls(struct perf_replay *replay, struct region *map, uint64_t context,
                            struct reader branches)
{
    for (struct perf_branch_entry branch; read_struct(&branches, &branch, sizeof branch);) {
        if (context != PERF_CONTEXT_USER)
            push_frame(replay, map, context = PERF_CONTEXT_USER, branch.to);
        push_frame(replay, map, context, branch.from);
    }
}

// A branch to the start of its own function is a loop, unless the CPU says that it is a call.
static void add_calls(struct perf_replay *replay, struct region *map, struct reader branches)
{
    for (struct perf_branch_entry branch; read_struct(&branches, &branch, sizeof branch);) {
        struct perf_spot to = spot_at(replay, map, branch.to);
        if (!to.is_start || branch.type == PERF_BR_RET)
            continue;
        struct perf_spot from = spot_at(replay, map, branch.from);
        struct reader older = branches;
        struct perf_branch_entry before;
        if (!from.is_known && read_struct(&older, &before, sizeof before) &&
            branch.from - before.to < 16)
            from = spot_at(replay, map, before.from); // by way of a stub in the PLT
        bool is_call = branch.type == PERF_BR_CALL || branch.type == PERF_BR_IND_CALL;
        if (from.function != to.function || is_call)
            import_call(replay->modules.import,
                        (struct call_count){from.function, to.function, .count = 1});
    }
}

static void add_sample(struct perf_replay *replay, struct perf_record record)
{
    struct import *import = replay->modules.import;
    struct perf_sample sample;
    if (!perf_sample_parse(&replay->events, record.body, &sample))
        return;
    const struct perf_event_attr *attr = &sample.event->attr;
    bool is_dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
    bool has_period = !attr->freq || (attr->sample_type & PERF_SAMPLE_PERIOD);
    if (is_dummy || !import_wants_event(import, sample.event->name, has_period))
        return;

    unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    uint64_t context = is_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
    struct region *map = hmget(replay->processes, sample.process);

    ARRAY_CLEAR(replay->stack);
    size_t user_frames = push_chain(replay, map, context, sample.chain);
    if (!arrlen(replay->stack))
        push_frame(replay, map, context, sample.address);
    if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        add_calls(replay, map, sample.branches);
    else if (!user_frames)
        push_open_calls(replay, map, context, sample.branches);
    replay->lacks_callers |=
        is_user && !user_frames && (attr->sample_type & PERF_SAMPLE_STACK_USER);
    import_sample(import, (struct stack_sample){import_stack(import, replay->stack, true),
                                                sample.thread, sample.time_ns, 1, sample.period});
}

void perf_replay_record(struct perf_record record, void *replay)
{
    if (record.type == PERF_RECORD_SAMPLE)
        add_sample(replay, record);
    else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
        add_mapping(replay, record);
    else if (record.type == PERF_RECORD_FORK)
        add_fork(replay, record);
    else if (record.type == PERF_RECORD_COMM)
        add_name(replay, record);
}

void perf_replay_cleanup(struct perf_replay *replay)
{
    for (ptrdiff_t i = 0; i < hmlen(replay->processes); i++)
        arrfree(replay->processes[i].value);
    hmfree(replay->processes);
    arrfree(replay->stack);
    perf_events_cleanup(&replay->events);
    perf_modules_cleanup(&replay->modules);
}
