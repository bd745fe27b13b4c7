#include "analyze/replay_context.h"

struct owned {
    VkObjectType type;
    uint64_t handle;
};

bool replay_context_own(struct replay_context *replay, VkResult result, VkObjectType type,
                        const void *handle)
{
    if (result == VK_SUCCESS)
        arrput(replay->owned, ((struct owned){type, *(const uint64_t *)handle}));
    return result == VK_SUCCESS;
}

static bool check(struct replay_context *replay, VkResult result)
{
    if (replay->failure == VK_SUCCESS)
        replay->failure = result;
    return replay->failure == VK_SUCCESS;
}

// Tries the types that have what is preferred, and then the rest.
static VkDeviceMemory allocate_memory(struct replay_context *replay, VkMemoryRequirements needs,
                                      VkMemoryPropertyFlags required,
                                      VkMemoryPropertyFlags preferred)
{
    const VkMemoryPropertyFlags unusable = VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT |
                                           VK_MEMORY_PROPERTY_PROTECTED_BIT |
                                           VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
    const struct device *device = replay->device;
    for (int is_preferred = 1; is_preferred >= 0; is_preferred--)
        for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++) {
            VkMemoryPropertyFlags flags = device->memory.memoryTypes[type].propertyFlags;
            bool fits =
                needs.memoryTypeBits >> type & 1 && (flags & (required | unusable)) == required;
            VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                         type};
            VkDeviceMemory memory;
            if (fits && !!(flags & preferred) == is_preferred &&
                replay_context_own(
                    replay, device->calls.AllocateMemory(device->handle, &info, NULL, &memory),
                    VK_OBJECT_TYPE_DEVICE_MEMORY, &memory))
                return memory;
        }
    return VK_NULL_HANDLE;
}

VkBuffer replay_context_buffer(struct replay_context *replay, VkDeviceSize size, void **mapped)
{
    const struct device_calls *calls = &replay->device->calls;
    VkDevice device = replay->device->handle;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer = CREATE(replay, BUFFER, Buffer, &info);
    if (!buffer)
        return VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    calls->GetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory =
        mapped ? allocate_memory(replay, needs,
                                 VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                 VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
               : allocate_memory(replay, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    bool is_ready =
        memory && calls->BindBufferMemory(device, buffer, memory, 0) == VK_SUCCESS &&
        (!mapped || calls->MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapped) == VK_SUCCESS);
    return is_ready ? buffer : VK_NULL_HANDLE;
}

VkImage replay_context_image(struct replay_context *replay, const VkImageCreateInfo *info)
{
    const struct device_calls *calls = &replay->device->calls;
    VkDevice device = replay->device->handle;
    VkImage image = CREATE(replay, IMAGE, Image, info);
    if (!image)
        return VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    calls->GetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory memory = allocate_memory(replay, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    return memory && calls->BindImageMemory(device, image, memory, 0) == VK_SUCCESS
               ? image
               : VK_NULL_HANDLE;
}

VkQueryPool replay_context_queries(struct replay_context *replay, VkQueryPoolCreateInfo info)
{
    info.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
    return info.queryCount ? CREATE(replay, QUERY_POOL, QueryPool, &info) : VK_NULL_HANDLE;
}

VkCommandBuffer replay_context_begin(struct replay_context *replay)
{
    const struct device *device = replay->device;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = replay->queue->family};
    if (!replay->pool &&
        !check(replay, device->calls.CreateCommandPool(device->handle, &pool, NULL, &replay->pool)))
        return NULL;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                        replay->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    if (!check(replay, device->calls.AllocateCommandBuffers(device->handle, &info, &commands)) ||
        !check(replay, device->set_loader_data(device->handle, commands)) ||
        !check(replay, device->calls.BeginCommandBuffer(commands, &begin)))
        return NULL;
    full_barrier(device, commands);
    return commands;
}

void replay_context_end(struct replay_context *replay, VkCommandBuffer commands)
{
    full_barrier(replay->device, commands);
    check(replay, replay->device->calls.EndCommandBuffer(commands));
}

void replay_context_discard(struct replay_context *replay, VkCommandBuffer commands)
{
    if (commands)
        replay->device->calls.FreeCommandBuffers(replay->device->handle, replay->pool, 1,
                                                 &commands);
}

bool replay_context_submit(struct replay_context *replay, VkCommandBuffer commands,
                           const void *chain)
{
    const struct device *device = replay->device;
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    if (replay->failure ||
        !check(replay, device->calls.CreateFence(device->handle, &fence_info, NULL, &fence)))
        return false;
    replay_context_own(replay, VK_SUCCESS, VK_OBJECT_TYPE_FENCE, &fence);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, chain,
                         .commandBufferCount = commands != NULL, .pCommandBuffers = &commands};
    if (check(replay, device->calls.QueueSubmit(replay->queue->handle, 1, &info, fence)))
        replay->fence = fence;
    return !replay->failure;
}

bool replay_context_wait(struct replay_context *replay, uint64_t timeout_ns)
{
    const struct device *device = replay->device;
    VkResult result = replay->fence ? device->calls.WaitForFences(device->handle, 1, &replay->fence,
                                                                  true, timeout_ns)
                                    : VK_SUCCESS;
    if (result == VK_TIMEOUT)
        return false;
    check(replay, result);
    replay->fence = VK_NULL_HANDLE;
    return true;
}

bool replay_context_run(struct replay_context *replay, VkCommandBuffer commands)
{
    return replay_context_submit(replay, commands, NULL) &&
           replay_context_wait(replay, UINT64_MAX) && !replay->failure;
}

static void destroy(const struct device *device, struct owned owned)
{
#define DESTROY(TYPE, Name, call)            \
    if (owned.type == VK_OBJECT_TYPE_##TYPE) \
    device->calls.call(device->handle, (Vk##Name)owned.handle, NULL)
    DESTROY(FENCE, Fence, DestroyFence);
    DESTROY(BUFFER, Buffer, DestroyBuffer);
    DESTROY(IMAGE, Image, DestroyImage);
    DESTROY(IMAGE_VIEW, ImageView, DestroyImageView);
    DESTROY(DEVICE_MEMORY, DeviceMemory, FreeMemory);
    DESTROY(QUERY_POOL, QueryPool, DestroyQueryPool);
    DESTROY(RENDER_PASS, RenderPass, DestroyRenderPass);
    DESTROY(FRAMEBUFFER, Framebuffer, DestroyFramebuffer);
    DESTROY(SHADER_MODULE, ShaderModule, DestroyShaderModule);
    DESTROY(PIPELINE_LAYOUT, PipelineLayout, DestroyPipelineLayout);
    DESTROY(PIPELINE, Pipeline, DestroyPipeline);
#undef DESTROY
}

void replay_context_close(struct replay_context *replay)
{
    if (replay->pool)
        replay->device->calls.DestroyCommandPool(replay->device->handle, replay->pool, NULL);
    while (arrlen(replay->owned))
        destroy(replay->device, arrpop(replay->owned));
    arrfree(replay->owned);
}

static const VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

void full_barrier(const struct device *device, VkCommandBuffer commands)
{
    VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, any_access,
                           any_access | VK_ACCESS_HOST_READ_BIT};
    device->calls.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT |
                                         VK_PIPELINE_STAGE_HOST_BIT,
                                     0, 1, &all, 0, NULL, 0, NULL);
}

static void move_aspects(const struct device *device, VkCommandBuffer commands, VkImage image,
                         VkImageSubresourceRange range, VkImageAspectFlags aspects,
                         VkImageLayout from, VkImageLayout to)
{
    range.aspectMask &= aspects;
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    NULL,
                                    any_access,
                                    any_access,
                                    from,
                                    to,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    image,
                                    range};
    if (range.aspectMask && to != VK_IMAGE_LAYOUT_UNDEFINED)
        device->calls.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
                                         &barrier);
}

// The two can differ only on a device that lets them move apart.
void move_layouts(const struct device *device, VkCommandBuffer commands, VkImage image,
                  VkImageSubresourceRange range, struct layouts from, struct layouts to)
{
    bool is_joint = from.main == from.stencil && to.main == to.stencil;
    VkImageAspectFlags apart = is_joint ? 0 : VK_IMAGE_ASPECT_STENCIL_BIT;
    move_aspects(device, commands, image, range, ~apart, from.main, to.main);
    move_aspects(device, commands, image, range, apart, from.stencil, to.stencil);
}
