// Command buffers, submits and the loop over frames.
#include "inside.h"

#include <math.h>
#include <time.h>

_Thread_local VkCommandBuffer cmd;

enum {
    MOST_BUFFERS = 64
};
static VkCommandPool pool;
static VkCommandBuffer allocated[MOST_BUFFERS], unsubmitted[MOST_BUFFERS];
static uint32_t allocated_count, unsubmitted_count;

VkCommandPool make_pool(void)
{
    return CREATE(CommandPool, TYPE(COMMAND_POOL_CREATE_INFO),
                  .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
}

VkCommandBuffer allocate_commands(VkCommandPool from, VkCommandBufferLevel level)
{
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = from,
                                        .level = level, .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    return commands;
}

VkCommandBuffer frame_commands(VkCommandBufferLevel level)
{
    if (allocated_count == MOST_BUFFERS)
        die("too many command buffers");
    return allocated[allocated_count++] = allocate_commands(pool, level);
}

void begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags flags)
{
    VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO), .flags = flags,
                                     .pInheritanceInfo = &(VkCommandBufferInheritanceInfo){
                                         TYPE(COMMAND_BUFFER_INHERITANCE_INFO)}};
    CHECK(vkBeginCommandBuffer(commands, &info));
    cmd = commands;
}

static void begin_primary(void)
{
    begin_commands(frame_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
                   VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
}

static void end_primary(void)
{
    CHECK(vkEndCommandBuffer(cmd));
    unsubmitted[unsubmitted_count++] = cmd;
}

void next_command_buffer(void)
{
    end_primary();
    begin_primary();
}

void submit(const VkCommandBuffer *commands, uint32_t count, VkFence fence)
{
    if (!has_option("--submit2")) {
        VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = count,
                             .pCommandBuffers = commands};
        CHECK(vkQueueSubmit(queue, 1, &info, fence));
        return;
    }
    VkCommandBufferSubmitInfo list[MOST_BUFFERS];
    for (uint32_t i = 0; i < count; i++)
        list[i] = (VkCommandBufferSubmitInfo){TYPE(COMMAND_BUFFER_SUBMIT_INFO),
                                              .commandBuffer = commands[i]};
    VkSubmitInfo2 info = {TYPE(SUBMIT_INFO_2), .commandBufferInfoCount = count,
                          .pCommandBufferInfos = list};
    CHECK(vkQueueSubmit2(queue, 1, &info, fence));
}

static void submit_recorded(VkFence fence)
{
    end_primary();
    submit(unsubmitted, unsubmitted_count, fence);
    unsubmitted_count = 0;
}

void next_submit(void)
{
    submit_recorded(VK_NULL_HANDLE);
    begin_primary();
}

static void run_frame(void (*record)(uint32_t), uint32_t frame, VkFence fence)
{
    begin_primary();
    record(frame);
    barrier();
    submit_recorded(fence);
    CHECK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
    vkFreeCommandBuffers(device, pool, allocated_count, allocated);
    allocated_count = 0;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

void run_frames(void (*record)(uint32_t), void (*report)(uint32_t))
{
    pool = make_pool();
    VkFence fence = CREATE(Fence, TYPE(FENCE_CREATE_INFO));
    const char *cuts = option_text("--cuts", NULL);
    uint32_t frames = option_number("--frames", 3);
    double fastest = INFINITY;
    for (uint32_t frame = 1; frame <= frames - (cuts != NULL); frame++) {
        double start = now_ns();
        run_frame(record, frame, fence);
        fastest = fmin(fastest, now_ns() - start);
        report(frame);
        fflush(stdout);
    }
    if (has_option("--timed"))
        printf("%.0f\n", fastest);
    for (uint32_t draw = option_number("--cut", 1); cuts; draw++) {
        start_cut(draw);
        run_frame(record, frames, fence);
        if (!finish_cut(cuts) || has_option("--cut"))
            break;
    }
}

void barrier(void)
{
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &all, 0, NULL, 0, NULL);
}

static _Thread_local int label_depth;

bool is_in_label(void)
{
    return label_depth > 0;
}

void begin_label(const char *name)
{
    label_depth++;
    VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = name};
    FUNCTION(vkCmdBeginDebugUtilsLabelEXT)(cmd, &label);
}

void end_label(void)
{
    label_depth--;
    FUNCTION(vkCmdEndDebugUtilsLabelEXT)(cmd);
}

void insert_label(const char *name)
{
    VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = name};
    FUNCTION(vkCmdInsertDebugUtilsLabelEXT)(cmd, &label);
}
