// Each depth of the tree is a run of its own, cut only at that depth's borders, so a parent is one
// continuous piece of work. One more run has the leaves, and another is not cut at all. The runs
// take turns, so that a drift in the machine's speed touches all alike.
#include "analyze/timing.h"

#include "base/output.h"

struct stopwatch stopwatch_make(struct replay_context *replay, uint32_t count)
{
    VkQueryPoolCreateInfo info = {.queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    return (struct stopwatch){replay->queue->properties.timestampValidBits
                                  ? replay_context_queries(replay, info)
                                  : VK_NULL_HANDLE,
                              count};
}

void stopwatch_reset(const struct stopwatch *watch, const struct playback *playback)
{
    if (watch->pool)
        playback->replay->device->calls.CmdResetQueryPool(playback->commands, watch->pool, 0,
                                                          watch->count);
}

static void write_time(const struct stopwatch *watch, const struct playback *playback,
                       uint32_t slot)
{
    playback->replay->device->calls.CmdWriteTimestamp(
        playback->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, watch->pool, slot);
}

// Without the barrier after the first, llvmpipe takes that timestamp anew in each tile of the draw.
void stopwatch_mark(const struct stopwatch *watch, const struct playback *playback, uint32_t slot)
{
    if (!watch->pool)
        return;
    full_barrier(playback->replay->device, playback->commands);
    write_time(watch, playback, slot);
    if (slot % 2 == 0)
        full_barrier(playback->replay->device, playback->commands);
}

bool stopwatch_read(const struct stopwatch *watch, const struct replay_context *replay,
                    uint32_t from, uint32_t to, uint64_t *ns)
{
    const struct device *device = replay->device;
    uint64_t ticks[2];
    for (int i = 0; i < 2; i++)
        if (!watch->pool || device->calls.GetQueryPoolResults(
                                device->handle, watch->pool, i ? to : from, 1, sizeof *ticks,
                                &ticks[i], sizeof *ticks, VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
            return false;
    // The clock may wrap around, and overlapped work may end out of order.
    uint32_t spare_bits = 64 - replay->queue->properties.timestampValidBits;
    int64_t passed = (int64_t)((ticks[1] - ticks[0]) << spare_bits) >> spare_bits;
    *ns = (uint64_t)((double)MAX(passed, 0) * device->properties.limits.timestampPeriod);
    return true;
}

struct run {
    enum gpu_timing timing;
    uint32_t *events; // array
    struct stopwatch watch;
    VkCommandBuffer commands;
    uint64_t **samples; // an array for each of its events

    // Of the pipelined run.
    uint32_t next_slot;
    uint32_t *marks;        // array of the slots that were written
    uint32_t *marks_before; // array: for each step and for the end, the index of the latest mark
};

static void start_run(struct playback *playback)
{
    struct run *run = playback->context;
    stopwatch_reset(&run->watch, playback);
    if (run->timing == GPU_PIPELINED) {
        stopwatch_mark(&run->watch, playback, 0);
        arrput(run->marks, 0);
        arrput(run->marks_before, 0);
    }
}

static void begin_event(struct playback *playback, size_t index)
{
    stopwatch_mark(&((struct run *)playback->context)->watch, playback, 2 * (uint32_t)index);
}

static void end_event(struct playback *playback, size_t index)
{
    stopwatch_mark(&((struct run *)playback->context)->watch, playback, 2 * (uint32_t)index + 1);
}

static bool ends_work(const struct command_list *list, const struct step *step)
{
    return step->command->type->role == ROLE_END_PASS ||
           (step->leaf != NONE && gpu_kind_is_work(list->events[step->leaf].kind));
}

// In a pass with several views, a timestamp takes a slot for each.
static uint32_t slots_of(const struct step *step)
{
    uint32_t most = 1;
    const struct pass *pass = step->pass;
    for (uint32_t i = 0;
         pass && pass->has_views && i < (pass->legacy ? pass->legacy->subpass_count : 1); i++)
        most = MAX(most, (uint32_t)__builtin_popcount(pass_view_mask(pass, i)));
    return most;
}

// llvmpipe takes a timestamp along with the next draw, tile by tile, unless another timestamp comes
// first. So each is followed by one that is never read.
static void mark_step(struct playback *playback, uint32_t at)
{
    struct run *run = playback->context;
    const struct step *step = &playback->command_list->steps[at];
    if (ends_work(playback->command_list, step)) {
        arrput(run->marks, run->next_slot);
        for (int i = 0; i < 2; i++, run->next_slot += slots_of(step))
            write_time(&run->watch, playback, run->next_slot);
    }
    arrput(run->marks_before, (uint32_t)arrlen(run->marks) - 1);
}

static void add_run(struct replay_context *replay, struct command_list *list, struct run run,
                    struct run **runs)
{
    uint32_t slots = run.timing == GPU_PIPELINED ? 1 : 2 * (uint32_t)arrlen(run.events);
    EACH_OF (step, list->steps, run.timing == GPU_PIPELINED ? arrlen(list->steps) : 0)
        slots += ends_work(list, step) ? 2 * slots_of(step) : 0;
    run.watch = stopwatch_make(replay, slots);
    run.next_slot = 1;
    run.samples = ARENA_NEW(&list->arena, uint64_t *, arrlenu(run.events));

    struct playback playback = {replay, list, .start = start_run, .context = &run};
    if (run.timing == GPU_PIPELINED) {
        playback.after_step = mark_step;
    } else {
        playback.events = run.events;
        playback.before = begin_event;
        playback.after = end_event;
    }
    run.commands = run.watch.pool ? playback_record(&playback) : NULL;
    arrput(*runs, run);
}

static struct run *plan_runs(struct replay_context *replay, struct command_list *list)
{
    AUTO_ARRAY uint32_t **depths = NULL;
    uint32_t *leaves = NULL, *all = NULL;
    EACH (event, list->events) {
        uint32_t index = (uint32_t)(event - list->events);
        if (!gpu_kind_is_parent(event->kind) && !gpu_kind_is_work(event->kind))
            continue;
        arrput(all, index);
        if (is_inside_pass(event) && why_whole(event->pass, false))
            continue;
        while (gpu_kind_is_parent(event->kind) && arrlenu(depths) <= event->depth)
            arrput(depths, NULL);
        if (gpu_kind_is_parent(event->kind))
            arrput(depths[event->depth], index);
        else
            arrput(leaves, index);
    }
    struct run *runs = NULL;
    EACH (parents, depths)
        add_run(replay, list, (struct run){GPU_ISOLATED, *parents}, &runs);
    add_run(replay, list, (struct run){GPU_ISOLATED, leaves}, &runs);
    add_run(replay, list, (struct run){GPU_PIPELINED, all}, &runs);
    return runs;
}

static void read_pipelined(const struct replay_context *replay, const struct command_list *list,
                           struct run *run)
{
    AUTO_ARRAY uint64_t *ends = NULL; // never falling
    EACH (slot, run->marks) {
        uint64_t ns;
        if (!stopwatch_read(&run->watch, replay, 0, *slot, &ns))
            return;
        ns = ends ? MAX(ns, arrlast(ends)) : ns;
        arrput(ends, ns);
    }
    for (size_t i = 0; i < arrlenu(run->events); i++) {
        const struct event *event = &list->events[run->events[i]];
        arrput(run->samples[i], ends[run->marks_before[event->end_step]] -
                                    ends[run->marks_before[event->first_step]]);
    }
}

static void read_isolated(const struct replay_context *replay, struct run *run)
{
    uint64_t ns;
    for (uint32_t i = 0; i < arrlenu(run->events); i++)
        if (stopwatch_read(&run->watch, replay, 2 * i, 2 * i + 1, &ns))
            arrput(run->samples[i], ns);
}

static void finish_run(const struct command_list *list, struct run *run, struct item_list *times)
{
    for (size_t i = 0; i < arrlenu(run->events); i++) {
        if (!run->samples[i])
            continue;
        uint8_t **out = item_begin(times);
        PUT_NUMBERS(out, list->first_id + run->events[i], run->timing, arrlenu(run->samples[i]));
        EACH (ns, run->samples[i])
            put_number(out, *ns);
        arrfree(run->samples[i]);
    }
    arrfree(run->events);
    arrfree(run->marks);
    arrfree(run->marks_before);
}

// A driver on the CPU frees its bins after each piece, and how many of their pages it must fault in
// again depends on where the cuts are. Having seen a large block freed, glibc keeps those pages.
static void steady_the_heap(const struct device *device)
{
    if (device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        void *volatile block = malloc(30 << 20);
        free(block);
    }
}

void timing_measure(struct replay_context *replay, struct command_list *list,
                    VkCommandBuffer restore, uint32_t repeats)
{
    steady_the_heap(replay->device);
    AUTO_ARRAY struct run *runs = plan_runs(replay, list);
    for (uint32_t round = 0; round <= repeats; round++) // the first warms up
        EACH (run, runs) {
            if (!run->commands || !replay_context_run(replay, run->commands) ||
                !replay_context_run(replay, restore) || !round)
                continue;
            if (run->timing == GPU_PIPELINED)
                read_pipelined(replay, list, run);
            else
                read_isolated(replay, run);
        }
    struct item_list times = {0};
    EACH (run, runs)
        finish_run(list, run, &times);
    items_send(&times, CHUNK_GPU_TIMES);
}
