#include "analyse/workshop.h"

struct owned {
    VkObjectType type;
    uint64_t handle;
};

bool workshop_own(struct workshop *shop, VkResult result, VkObjectType type, const void *handle)
{
    if (result == VK_SUCCESS)
        arrput(shop->owned, ((struct owned){type, *(const uint64_t *)handle}));
    return result == VK_SUCCESS;
}

static bool check(struct workshop *shop, VkResult result)
{
    if (shop->failure == VK_SUCCESS)
        shop->failure = result;
    return shop->failure == VK_SUCCESS;
}

// Tries the types that have what is preferred, and then the rest.
static VkDeviceMemory allocate_memory(struct workshop *shop, VkMemoryRequirements needs,
                                      VkMemoryPropertyFlags required,
                                      VkMemoryPropertyFlags preferred)
{
    const VkMemoryPropertyFlags unusable = VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT |
                                           VK_MEMORY_PROPERTY_PROTECTED_BIT |
                                           VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
    const struct device *device = shop->device;
    for (int is_preferred = 1; is_preferred >= 0; is_preferred--)
        for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++) {
            VkMemoryPropertyFlags flags = device->memory.memoryTypes[type].propertyFlags;
            bool fits =
                needs.memoryTypeBits >> type & 1 && (flags & (required | unusable)) == required;
            VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                         type};
            VkDeviceMemory memory;
            if (fits && !!(flags & preferred) == is_preferred &&
                workshop_own(shop,
                             device->calls.AllocateMemory(device->handle, &info, NULL, &memory),
                             VK_OBJECT_TYPE_DEVICE_MEMORY, &memory))
                return memory;
        }
    return VK_NULL_HANDLE;
}

VkBuffer workshop_buffer(struct workshop *shop, VkDeviceSize size, void **mapped)
{
    const struct device_calls *calls = &shop->device->calls;
    VkDevice device = shop->device->handle;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (!workshop_own(shop, calls->CreateBuffer(device, &info, NULL, &buffer),
                      VK_OBJECT_TYPE_BUFFER, &buffer))
        return VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    calls->GetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory =
        mapped ? allocate_memory(shop, needs,
                                 VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                 VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
               : allocate_memory(shop, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    bool is_ready =
        memory && calls->BindBufferMemory(device, buffer, memory, 0) == VK_SUCCESS &&
        (!mapped || calls->MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapped) == VK_SUCCESS);
    return is_ready ? buffer : VK_NULL_HANDLE;
}

VkImage workshop_image(struct workshop *shop, const VkImageCreateInfo *info)
{
    const struct device_calls *calls = &shop->device->calls;
    VkDevice device = shop->device->handle;
    VkImage image;
    if (!workshop_own(shop, calls->CreateImage(device, info, NULL, &image), VK_OBJECT_TYPE_IMAGE,
                      &image))
        return VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    calls->GetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory memory = allocate_memory(shop, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    return memory && calls->BindImageMemory(device, image, memory, 0) == VK_SUCCESS
               ? image
               : VK_NULL_HANDLE;
}

VkQueryPool workshop_queries(struct workshop *shop, VkQueryPoolCreateInfo info)
{
    VkQueryPool pool;
    info.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
    return info.queryCount && workshop_own(shop,
                                           shop->device->calls.CreateQueryPool(shop->device->handle,
                                                                               &info, NULL, &pool),
                                           VK_OBJECT_TYPE_QUERY_POOL, &pool)
               ? pool
               : VK_NULL_HANDLE;
}

VkCommandBuffer workshop_begin(struct workshop *shop)
{
    const struct device *device = shop->device;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = shop->queue->family};
    if (!shop->pool &&
        !check(shop, device->calls.CreateCommandPool(device->handle, &pool, NULL, &shop->pool)))
        return NULL;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                        shop->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    if (!check(shop, device->calls.AllocateCommandBuffers(device->handle, &info, &commands)) ||
        !check(shop, device->set_loader_data(device->handle, commands)) ||
        !check(shop, device->calls.BeginCommandBuffer(commands, &begin)))
        return NULL;
    full_barrier(device, commands);
    return commands;
}

void workshop_end(struct workshop *shop, VkCommandBuffer commands)
{
    full_barrier(shop->device, commands);
    check(shop, shop->device->calls.EndCommandBuffer(commands));
}

void workshop_discard(struct workshop *shop, VkCommandBuffer commands)
{
    if (commands)
        shop->device->calls.FreeCommandBuffers(shop->device->handle, shop->pool, 1, &commands);
}

bool workshop_submit(struct workshop *shop, VkCommandBuffer commands, const void *chain)
{
    const struct device *device = shop->device;
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    if (shop->failure ||
        !check(shop, device->calls.CreateFence(device->handle, &fence_info, NULL, &fence)))
        return false;
    workshop_own(shop, VK_SUCCESS, VK_OBJECT_TYPE_FENCE, &fence);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, chain,
                         .commandBufferCount = commands != NULL, .pCommandBuffers = &commands};
    if (check(shop, device->calls.QueueSubmit(shop->queue->handle, 1, &info, fence)))
        shop->fence = fence;
    return !shop->failure;
}

bool workshop_wait(struct workshop *shop, uint64_t timeout_ns)
{
    const struct device *device = shop->device;
    VkResult result =
        shop->fence ? device->calls.WaitForFences(device->handle, 1, &shop->fence, true, timeout_ns)
                    : VK_SUCCESS;
    if (result == VK_TIMEOUT)
        return false;
    check(shop, result);
    shop->fence = VK_NULL_HANDLE;
    return true;
}

bool workshop_run(struct workshop *shop, VkCommandBuffer commands)
{
    return workshop_submit(shop, commands, NULL) && workshop_wait(shop, UINT64_MAX) &&
           !shop->failure;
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

void workshop_close(struct workshop *shop)
{
    if (shop->pool)
        shop->device->calls.DestroyCommandPool(shop->device->handle, shop->pool, NULL);
    while (arrlen(shop->owned))
        destroy(shop->device, arrpop(shop->owned));
    arrfree(shop->owned);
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
