// VK_KHR_performance_query. The hardware counts only so much at once, so the same commands run
// once for each of several passes.
#include "analyze/survey.h"

enum {
    MOST_COUNTERS = 128,
    MOST_PASSES = 8,
};

struct counting {
    struct replay_context *replay;
    VkPerformanceCounterKHR *counters;
    VkPerformanceCounterDescriptionKHR *descriptions;
    uint32_t *chosen; // array
    uint32_t *leaves; // array
    uint32_t passes;
    VkQueryPool pool;
};

static VkQueryPoolPerformanceCreateInfoKHR choice_of(const struct counting *counting)
{
    return (VkQueryPoolPerformanceCreateInfoKHR){
        VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR, NULL,
        counting->replay->queue->family, (uint32_t)arrlen(counting->chosen), counting->chosen};
}

// Drivers list the most telling first.
static void choose(struct counting *counting, struct arena *arena)
{
    const struct device *device = counting->replay->device;
    const struct instance_calls *calls = &device->instance->calls;
    PFN_vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR enumerate =
        calls->EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR;
    uint32_t family = counting->replay->queue->family, count = 0;
    enumerate(device->physical, family, &count, NULL, NULL);
    counting->counters = ARENA_NEW(arena, VkPerformanceCounterKHR, count);
    counting->descriptions = ARENA_NEW(arena, VkPerformanceCounterDescriptionKHR, count);
    for (uint32_t i = 0; i < count; i++) {
        counting->counters[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR;
        counting->descriptions[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR;
    }
    if (enumerate(device->physical, family, &count, counting->counters, counting->descriptions) < 0)
        return;

    for (uint32_t i = 0; i < count && arrlen(counting->chosen) < MOST_COUNTERS; i++) {
        if (counting->counters[i].scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR)
            continue;
        arrput(counting->chosen, i);
        VkQueryPoolPerformanceCreateInfoKHR choice = choice_of(counting);
        uint32_t passes = 0;
        calls->GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR(device->physical, &choice,
                                                                     &passes);
        if (passes > MOST_PASSES)
            (void)arrpop(counting->chosen);
        else
            counting->passes = passes;
    }
}

static void before(struct playback *playback, size_t index)
{
    const struct counting *counting = playback->context;
    full_barrier(playback->replay->device, playback->commands);
    playback->replay->device->calls.CmdBeginQuery(playback->commands, counting->pool,
                                                  (uint32_t)index, 0);
}

static void after(struct playback *playback, size_t index)
{
    const struct counting *counting = playback->context;
    full_barrier(playback->replay->device, playback->commands);
    playback->replay->device->calls.CmdEndQuery(playback->commands, counting->pool,
                                                (uint32_t)index);
}

// These queries may not be reset in the command buffer that uses them.
static bool run_passes(struct counting *counting, struct command_list *list,
                       VkCommandBuffer restore)
{
    struct replay_context *replay = counting->replay;
    VkCommandBuffer reset = replay_context_begin(replay);
    if (!reset)
        return false;
    replay->device->calls.CmdResetQueryPool(reset, counting->pool, 0,
                                            (uint32_t)arrlen(counting->leaves));
    replay_context_end(replay, reset);
    replay_context_run(replay, reset);
    replay_context_discard(replay, reset);

    VkCommandBuffer commands = playback_record(&(struct playback){
        replay, list, false, counting->leaves, NULL, before, after, .context = counting});
    for (uint32_t pass = 0; pass < counting->passes; pass++) {
        VkPerformanceQuerySubmitInfoKHR which = {
            VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR, NULL, pass};
        replay_context_submit(replay, commands, &which);
        replay_context_run(replay, restore);
    }
    replay_context_discard(replay, commands);
    return !replay->failure;
}

static double value_of(VkPerformanceCounterStorageKHR storage, VkPerformanceCounterResultKHR result)
{
    const double values[] = {result.int32,          (double)result.int64, result.uint32,
                             (double)result.uint64, result.float32,       result.float64};
    return storage < COUNT_OF(values) ? values[storage] : 0;
}

static void put_results(const struct counting *counting, uint32_t index, uint32_t id,
                        struct item_list *out)
{
    static const char *const units[] = {"",  "%", "ns", "bytes", "bytes/s", "K",
                                        "W", "V", "A",  "Hz",    "cycles"};
    const struct device *device = counting->replay->device;
    VkPerformanceCounterResultKHR results[MOST_COUNTERS];
    size_t size = arrlenu(counting->chosen) * sizeof *results;
    if (device->calls.GetQueryPoolResults(device->handle, counting->pool, index, 1, size, results,
                                          size, 0) != VK_SUCCESS)
        return;
    for (size_t i = 0; i < arrlenu(counting->chosen); i++) {
        const VkPerformanceCounterKHR *counter = &counting->counters[counting->chosen[i]];
        VkPerformanceCounterUnitKHR unit = counter->unit;
        bool is_whole = counter->storage < VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR;
        bool adds_up = (unit == VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR && is_whole) ||
                       unit == VK_PERFORMANCE_COUNTER_UNIT_BYTES_KHR ||
                       unit == VK_PERFORMANCE_COUNTER_UNIT_CYCLES_KHR;
        put_counter(out, id, counting->descriptions[counting->chosen[i]].name,
                    unit < COUNT_OF(units) ? units[unit] : "",
                    GPU_COUNTER_OF_HARDWARE | (adds_up ? GPU_COUNTER_ADDS_UP : 0),
                    value_of(counter->storage, results[i]));
    }
}

static void measure(struct counting *counting, struct command_list *list, VkCommandBuffer restore)
{
    const struct device *device = counting->replay->device;
    VkAcquireProfilingLockInfoKHR lock = {VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR};
    VkQueryPoolPerformanceCreateInfoKHR choice = choice_of(counting);
    counting->pool = replay_context_queries(
        counting->replay,
        (VkQueryPoolCreateInfo){.pNext = &choice,
                                .queryType = VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR,
                                .queryCount = (uint32_t)arrlen(counting->leaves)});
    if (!counting->pool ||
        device->calls.AcquireProfilingLockKHR(device->handle, &lock) != VK_SUCCESS) {
        send_note(list->first_id,
                  "no hardware counters: the driver refused them, or another profiler has them");
        return;
    }
    bool has_run = run_passes(counting, list, restore);
    struct item_list results = {0};
    for (uint32_t i = 0; has_run && i < arrlenu(counting->leaves); i++)
        put_results(counting, i, list->first_id + counting->leaves[i], &results);
    device->calls.ReleaseProfilingLockKHR(device->handle);
    items_send(&results, CHUNK_GPU_COUNTERS);
}

void hardware_counters_measure(struct replay_context *replay, struct command_list *list,
                               VkCommandBuffer restore)
{
    if (!replay->device->has_hardware_counters)
        return;
    AUTO_ARENA struct arena arena = {0};
    struct counting counting = {replay, .leaves = playback_leaves(list, false)};
    choose(&counting, &arena);
    if (arrlen(counting.chosen))
        measure(&counting, list, restore);
    arrfree(counting.chosen);
    arrfree(counting.leaves);
}
