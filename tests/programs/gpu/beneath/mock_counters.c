// Hardware counters, which follow from the vertices of vkCmdDraw and take two passes to collect.
#include "mock.h"

static const struct counter {
    const char *name;
    VkPerformanceCounterUnitKHR unit;
    VkPerformanceCounterStorageKHR storage;
    VkPerformanceCounterScopeKHR scope;
    uint32_t pass;
} counters[] = {
    {"Mock cycles", VK_PERFORMANCE_COUNTER_UNIT_CYCLES_KHR, // 1000 for each vertex
     VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR, VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR, 0},
    {"Mock bytes", VK_PERFORMANCE_COUNTER_UNIT_BYTES_KHR, // 16 for each vertex
     VK_PERFORMANCE_COUNTER_STORAGE_UINT32_KHR, VK_PERFORMANCE_COUNTER_SCOPE_RENDER_PASS_KHR, 1},
    {"Mock busy", VK_PERFORMANCE_COUNTER_UNIT_PERCENTAGE_KHR, // 12.5 for each vertex
     VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR, VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR, 1},
    {"Mock buffers", VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR, // only around a whole command buffer
     VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR, VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR, 0},
};

static struct pool {
    VkQueryPool handle;
    uint32_t size, passes, counter_count, counters[COUNT(counters)];
    struct query {
        bool was_reset;
        uint32_t passes_done, vertices[2];
    } * queries;
} pools[64];

// What a command buffer does to the queries each time that it is submitted.
static struct recording {
    VkCommandBuffer handle;
    bool was_locked, has_drawn;
    struct pool *measures; // the only pool that it may use
    struct step {
        struct pool *pool;
        uint32_t query, vertices;
        bool is_reset;
    } steps[1024], *open;
    size_t step_count;
} recordings[256];

static bool is_locked;

static struct pool *pool_of(VkQueryPool handle)
{
    for (struct pool *pool = pools; pool < pools + COUNT(pools); pool++)
        if (pool->handle == handle)
            return pool;
    return NULL;
}

static struct recording *recording_of(VkCommandBuffer handle)
{
    struct recording *each = recordings;
    while (each->handle && each->handle != handle)
        if (!RULE(++each < recordings + COUNT(recordings)))
            exit(3);
    each->handle = handle;
    return each;
}

static VkResult list_counters(VkPhysicalDevice physical, uint32_t family, uint32_t *count,
                              VkPerformanceCounterKHR *list,
                              VkPerformanceCounterDescriptionKHR *descriptions)
{
    RULE(physical && family == 0);
    VkResult result = settle_count(count, list ? (void *)list : descriptions, COUNT(counters));
    for (uint32_t i = 0; list && i < *count; i++) {
        RULE(list[i].sType == VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR);
        list[i] = (VkPerformanceCounterKHR){
            list[i].sType, NULL, counters[i].unit, counters[i].scope, counters[i].storage, {i}};
    }
    for (uint32_t i = 0; descriptions && i < *count; i++) {
        RULE(descriptions[i].sType == VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR);
        descriptions[i] = (VkPerformanceCounterDescriptionKHR){descriptions[i].sType};
        snprintf(descriptions[i].name, sizeof descriptions[i].name, "%s", counters[i].name);
    }
    return result;
}

static void count_passes(VkPhysicalDevice physical, const VkQueryPoolPerformanceCreateInfoKHR *info,
                         uint32_t *passes)
{
    (void)physical;
    *passes = 1;
    RULE(info->counterIndexCount > 0);
    for (uint32_t i = 0; i < info->counterIndexCount; i++)
        if (RULE(info->pCounterIndices[i] < COUNT(counters)) &&
            counters[info->pCounterIndices[i]].pass)
            *passes = 2;
}

static VkResult lock(VkDevice device, const VkAcquireProfilingLockInfoKHR *info)
{
    RULE(device == the_device && has_counters);
    RULE(info->sType == VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR && !is_locked);
    is_locked = true;
    return VK_SUCCESS;
}

static void unlock(VkDevice device)
{
    RULE(device == the_device && is_locked);
    is_locked = false;
}

// A pool of timestamps lends its handle.
static VkResult create_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkQueryPool *handle)
{
    if (info->queryType != VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR)
        return NEXT(CreateQueryPool)(device, info, allocator, handle);
    const VkQueryPoolPerformanceCreateInfoKHR *chosen =
        find_in_chain(info, VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR);
    struct pool *pool = pool_of(VK_NULL_HANDLE);
    if (!RULE(has_counters && pool && chosen && chosen->counterIndexCount <= COUNT(counters)))
        return VK_ERROR_UNKNOWN;
    VkQueryPoolCreateInfo lender = {info->sType, .queryType = VK_QUERY_TYPE_TIMESTAMP, 1};
    VkResult result = NEXT(CreateQueryPool)(device, &lender, allocator, handle);
    *pool = (struct pool){*handle, info->queryCount, .counter_count = chosen->counterIndexCount,
                          .queries = calloc(info->queryCount, sizeof *pool->queries)};
    memcpy(pool->counters, chosen->pCounterIndices, pool->counter_count * sizeof *pool->counters);
    count_passes(NULL, chosen, &pool->passes);
    return result;
}

static void destroy_pool(VkDevice device, VkQueryPool handle,
                         const VkAllocationCallbacks *allocator)
{
    struct pool *pool = pool_of(handle);
    if (pool) {
        free(pool->queries);
        *pool = (struct pool){0};
    }
    NEXT(DestroyQueryPool)(device, handle, allocator);
}

static void destroy_device(VkDevice device, const VkAllocationCallbacks *allocator)
{
    RULE(!is_locked);
    NEXT(DestroyDevice)(device, allocator);
}

static VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    *recording_of(commands) = (struct recording){commands, is_locked};
    return NEXT(BeginCommandBuffer)(commands, info);
}

static struct step *add_step(struct recording *recording, struct step step)
{
    if (!RULE(step.query < step.pool->size && recording->step_count < COUNT(recording->steps)))
        exit(3);
    recording->steps[recording->step_count] = step;
    return &recording->steps[recording->step_count++];
}

static void reset_queries(VkCommandBuffer commands, VkQueryPool handle, uint32_t first,
                          uint32_t count)
{
    struct pool *pool = pool_of(handle);
    if (!pool)
        NEXT(CmdResetQueryPool)(commands, handle, first, count);
    for (uint32_t i = first; pool && i < first + count; i++)
        add_step(recording_of(commands), (struct step){pool, i, .is_reset = true});
}

static void reset_on_host(VkDevice device, VkQueryPool handle, uint32_t first, uint32_t count)
{
    struct pool *pool = pool_of(handle);
    if (!pool)
        NEXT(ResetQueryPool)(device, handle, first, count);
    for (uint32_t i = first; pool && i < first + count && RULE(i < pool->size); i++)
        pool->queries[i] = (struct query){.was_reset = true};
}

static void begin_query(VkCommandBuffer commands, VkQueryPool handle, uint32_t query,
                        VkQueryControlFlags flags)
{
    struct pool *pool = pool_of(handle);
    if (!pool) {
        NEXT(CmdBeginQuery)(commands, handle, query, flags);
        return;
    }
    struct recording *recording = recording_of(commands);
    RULE(recording->was_locked && !recording->open);
    RULE(!recording->measures || recording->measures == pool);
    for (uint32_t i = 0; i < pool->counter_count; i++)
        RULE(counters[pool->counters[i]].scope != VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR ||
             !recording->has_drawn);
    for (struct step *step = recording->steps; step < recording->steps + recording->step_count;
         step++)
        RULE(step->pool != pool || step->query != query); // not even to reset it
    recording->measures = pool;
    recording->open = add_step(recording, (struct step){pool, query});
}

static void end_query(VkCommandBuffer commands, VkQueryPool handle, uint32_t query)
{
    struct recording *recording = recording_of(commands);
    if (!pool_of(handle))
        NEXT(CmdEndQuery)(commands, handle, query);
    else if (RULE(recording->open && recording->open->query == query))
        recording->open = NULL;
}

static void draw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances, uint32_t first,
                 uint32_t first_instance)
{
    struct recording *recording = recording_of(commands);
    recording->has_drawn = true;
    if (recording->open)
        recording->open->vertices += vertices * instances;
    NEXT(CmdDraw)(commands, vertices, instances, first, first_instance);
}

static void run(VkCommandBuffer commands, const void *batch)
{
    const VkPerformanceQuerySubmitInfoKHR *chosen =
        find_in_chain(batch, VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR);
    uint32_t pass = chosen ? chosen->counterPassIndex : 0;
    struct recording *recording = recording_of(commands);
    RULE(!recording->open);
    for (struct step *step = recording->steps; step < recording->steps + recording->step_count;
         step++) {
        struct query *query = &step->pool->queries[step->query];
        if (step->is_reset) {
            *query = (struct query){.was_reset = true};
        } else if (RULE(is_locked && pass < step->pool->passes)) {
            RULE(query->was_reset && !(query->passes_done >> pass & 1));
            query->passes_done |= 1 << pass;
            query->vertices[pass] = step->vertices;
        }
    }
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    for (const VkSubmitInfo *batch = batches; batch < batches + count; batch++)
        for (uint32_t i = 0; i < batch->commandBufferCount; i++)
            run(batch->pCommandBuffers[i], batch);
    return NEXT(QueueSubmit)(queue, count, batches, fence);
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    for (const VkSubmitInfo2 *batch = batches; batch < batches + count; batch++)
        for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
            run(batch->pCommandBufferInfos[i].commandBuffer, batch);
    return NEXT(QueueSubmit2)(queue, count, batches, fence);
}

static VkPerformanceCounterResultKHR value_of(uint32_t counter, const struct query *query)
{
    uint32_t vertices = query->vertices[counters[counter].pass];
    VkPerformanceCounterResultKHR value = {.uint64 = UINT64_MAX}; // a narrow one leaves the rest
    if (counter == 1)
        value.uint32 = 16 * vertices;
    else if (counter == 2)
        value.float32 = 12.5F * (float)vertices;
    else
        value.uint64 = counter ? 1 : 1000 * vertices;
    return value;
}

static VkResult get_results(VkDevice device, VkQueryPool handle, uint32_t first, uint32_t count,
                            size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
    struct pool *pool = pool_of(handle);
    if (!pool)
        return NEXT(GetQueryPoolResults)(device, handle, first, count, size, data, stride, flags);
    size_t row = pool->counter_count * sizeof(VkPerformanceCounterResultKHR);
    RULE(!(flags & ~VK_QUERY_RESULT_WAIT_BIT));
    if (!RULE(first + count <= pool->size && stride >= row && size >= (count - 1) * stride + row))
        return VK_ERROR_UNKNOWN;
    for (uint32_t i = 0; i < count; i++) {
        const struct query *query = &pool->queries[first + i];
        if (!RULE(query->passes_done == (1U << pool->passes) - 1))
            return VK_NOT_READY;
        VkPerformanceCounterResultKHR *values = (void *)((char *)data + i * stride);
        for (uint32_t j = 0; j < pool->counter_count; j++)
            values[j] = value_of(pool->counters[j], query);
    }
    return VK_SUCCESS;
}

const struct hook counter_hooks[] = {
    HOOK(EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR, list_counters),
    HOOK(GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR, count_passes),
    HOOK(AcquireProfilingLockKHR, lock),
    HOOK(ReleaseProfilingLockKHR, unlock),
    HOOK(CreateQueryPool, create_pool),
    HOOK(DestroyQueryPool, destroy_pool),
    HOOK(DestroyDevice, destroy_device),
    HOOK(BeginCommandBuffer, begin_commands),
    HOOK(CmdResetQueryPool, reset_queries),
    HOOK(ResetQueryPool, reset_on_host),
    HOOK(CmdBeginQuery, begin_query),
    HOOK(CmdEndQuery, end_query),
    HOOK(CmdDraw, draw),
    HOOK(QueueSubmit, submit),
    HOOK(QueueSubmit2, submit2),
    HOOK(GetQueryPoolResults, get_results),
    {0}};
