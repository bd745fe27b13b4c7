// What has broken other layers and capture tools. See kit/examples.h.
#include "kit/examples.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static void blend_and_count(void)
{
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    paint(1, 0.25F);
    end_pass();
    count_one();
}

// --- Secondaries, each of which adds 0.25

static VkCommandBuffer record_secondary(void)
{
    VkCommandBuffer primary = cmd, secondary = frame_commands(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    begin_secondary(secondary, &onto_canvas, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    use_pipeline(&adding);
    paint(1, 0.25F);
    CHECK(vkEndCommandBuffer(secondary));
    cmd = primary;
    return secondary;
}

static void execute_in_two_passes(void)
{
    for (int i = 0; i < 2; i++) {
        VkCommandBuffer secondary = record_secondary();
        begin_pass_of_secondaries(&onto_canvas);
        vkCmdExecuteCommands(cmd, 1, &secondary);
        end_pass();
    }
}

static void execute_twice_in_one_call(void)
{
    VkCommandBuffer secondary = record_secondary();
    begin_pass_of_secondaries(&onto_canvas);
    vkCmdExecuteCommands(cmd, 2, (VkCommandBuffer[]){secondary, secondary});
    end_pass();
}

// A whole pass, which can follow itself.
static VkCommandBuffer record_whole_pass(VkCommandBufferLevel level)
{
    use_as(&canvas, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    VkCommandBuffer outer = cmd, inner = frame_commands(level);
    begin_commands(inner, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    end_pass();
    CHECK(vkEndCommandBuffer(inner));
    cmd = outer;
    return inner;
}

static void execute_whole_passes(void) // needs --dynamic
{
    VkCommandBuffer secondary = record_whole_pass(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    vkCmdExecuteCommands(cmd, 2, (VkCommandBuffer[]){secondary, secondary});
}

static void submit_one_primary_twice(void) // three submits
{
    VkCommandBuffer primary = record_whole_pass(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    next_submit();
    submit((VkCommandBuffer[]){primary, primary}, 2, VK_NULL_HANDLE);
}

// --- Pointers that Vulkan says are ignored

static void *unreadable(void)
{
    static void *page;
    return page = page ?: mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void begin_with_ignored_inheritance(void) // three submits
{
    next_submit();
    VkCommandBuffer rest = cmd;
    cmd = frame_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                     .pInheritanceInfo = unreadable()};
    CHECK(vkBeginCommandBuffer(cmd, &info));
    blend_and_count();
    CHECK(vkEndCommandBuffer(cmd));
    submit(&cmd, 1, VK_NULL_HANDLE);
    cmd = rest;
}

static VkWriteDescriptorSet write_with_ignored_fields(void)
{
    static VkDescriptorBufferInfo buffer;
    buffer = (VkDescriptorBufferInfo){words.handle, 0, VK_WHOLE_SIZE};
    return (VkWriteDescriptorSet){
        TYPE(WRITE_DESCRIPTOR_SET),
        .dstSet = of_words.set,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pImageInfo = unreadable(),
        .pBufferInfo = &buffer,
        .pTexelBufferView = unreadable(),
    };
}

static void update_with_ignored_fields(void)
{
    VkWriteDescriptorSet write = write_with_ignored_fields();
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static struct bindings pushed;
static struct pipeline counting_pushed = {.compute = "count.comp", &pushed};

static void prepare_pushing(void)
{
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                            VK_SHADER_STAGE_ALL, unreadable()};
    pushed = make_pushed_bindings(binding);
    make_pipeline(&counting_pushed);
}

static void push_with_ignored_fields(void)
{
    VkWriteDescriptorSet write = write_with_ignored_fields();
    write.dstSet = unreadable();
    use_pipeline(&counting_pushed);
    FUNCTION(vkCmdPushDescriptorSetKHR)
    (cmd, VK_PIPELINE_BIND_POINT_COMPUTE, pushed.layout, 0, 1, &write);
    vkCmdDispatch(cmd, 1, 1, 1);
    paint_twice();
}

static void make_with_ignored_state(void)
{
    adding.ignored = unreadable();
    make_pipeline(&adding);
}

static void make_with_ignored_families(void)
{
    CREATE(Buffer, TYPE(BUFFER_CREATE_INFO), .size = 16,
           .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, .queueFamilyIndexCount = 2,
           .pQueueFamilyIndices = unreadable());
    CREATE(Image, TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = canvas.format,
           .extent = {4, 4, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = 1,
           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .queueFamilyIndexCount = 2,
           .pQueueFamilyIndices = unreadable());
}

// --- Timeline semaphores

static VkSemaphore timeline;
static uint64_t reached;

static void signal_next(void)
{
    VkSemaphoreSignalInfo info = {TYPE(SEMAPHORE_SIGNAL_INFO), NULL, timeline, ++reached};
    CHECK(vkSignalSemaphore(device, &info));
}

static void *signal_later(void *unused)
{
    usleep(100000);
    signal_next();
    return unused;
}

static void make_timeline(void)
{
    VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    timeline = CREATE(Semaphore, TYPE(SEMAPHORE_CREATE_INFO), &type);
}

static void wait_for_other_thread(void)
{
    make_timeline();
    pthread_t thread;
    pthread_create(&thread, NULL, signal_later, NULL);
    VkSemaphoreWaitInfo wait = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1, &timeline,
                                &(uint64_t){1}};
    CHECK(vkWaitSemaphores(device, &wait, UINT64_MAX));
    pthread_join(thread, NULL);
}

// Three submits. The last of them is behind the one that waits, and with --late it too comes
// before the signal.
static void submit_before_signal(void)
{
    next_submit();
    VkCommandBuffer rest = cmd;
    begin_commands(frame_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY), 0);
    blend_and_count();
    CHECK(vkEndCommandBuffer(cmd));
    VkTimelineSemaphoreSubmitInfo value = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                           .waitSemaphoreValueCount = 1, &(uint64_t){reached + 1}};
    VkSubmitInfo info = {TYPE(SUBMIT_INFO),
                         &value,
                         1,
                         &timeline,
                         &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                         1,
                         &cmd};
    VkFence fence = CREATE(Fence, TYPE(FENCE_CREATE_INFO));
    CHECK(vkQueueSubmit(queue, 1, &info, fence));
    cmd = rest;
    if (has_option("--late")) {
        count_one();
        next_submit();
    }
    signal_next();
    if (has_option("--polled")) { // it never waits, and leaves its device as it is
        while (vkGetFenceStatus(device, fence) == VK_NOT_READY)
            usleep(1000);
        fflush(stdout);
        _exit(0);
    }
}

// --- A mistake that does no harm, which shows that the validation layer is listening

static void set_forbidden_width(void)
{
    vkCmdSetLineWidth(cmd, 2);
    paint_twice();
}

EXAMPLES({"invalid", set_forbidden_width}, {"blending", blend_and_count},
         {"two-passes", execute_in_two_passes}, {"twice-in-a-call", execute_twice_in_one_call},
         {"whole-passes", execute_whole_passes}, {"primary-twice", submit_one_primary_twice},
         {"ignored-inheritance", begin_with_ignored_inheritance},
         {"ignored-in-update", blend_and_count, update_with_ignored_fields},
         {"ignored-in-push", push_with_ignored_fields, prepare_pushing,
          .needs = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}},
         {"ignored-state", blend_and_count, make_with_ignored_state},
         {"ignored-families", blend_and_count, make_with_ignored_families},
         {"timeline", submit_before_signal, make_timeline, .needs.v12.timelineSemaphore = true},
         {"timeline-threads", submit_before_signal, wait_for_other_thread,
          .needs.v12.timelineSemaphore = true}, )
