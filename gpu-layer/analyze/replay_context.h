// replay_context.h: the layer's own Vulkan objects for analysing one submit, and its own submits.
//
// What cannot be made is NULL. Everything goes when the replay context is closed.
#pragma once

#include "track/passes.h"

struct replay_context {
    struct device *device;
    struct queue *queue;
    VkCommandPool pool;
    VkFence fence;              // of the latest submit, until that is known to be done
    VkResult failure;           // of the first command buffer, submit or wait that failed
    VkPipeline placeholders[2]; // by bind point
    struct owned *owned;        // array
};

// `mapped` may be NULL; otherwise the memory is coherent, and cached where that can be had.
VkBuffer replay_context_buffer(struct replay_context *replay, VkDeviceSize size, void **mapped);
VkImage replay_context_image(struct replay_context *replay, const VkImageCreateInfo *info);
VkQueryPool replay_context_queries(struct replay_context *replay, VkQueryPoolCreateInfo info);
// Returns whether `result` is success, and then takes the object.
bool replay_context_own(struct replay_context *replay, VkResult result, VkObjectType type,
                        const void *handle);
// Calls vkCreate##Name, and takes the object.
#define CREATE(replay, TYPE, Name, info)                                                        \
    ({                                                                                          \
        Vk##Name made_;                                                                         \
        VkResult result_ =                                                                      \
            (replay)->device->calls.Create##Name((replay)->device->handle, info, NULL, &made_); \
        replay_context_own(replay, result_, VK_OBJECT_TYPE_##TYPE, &made_) ? made_              \
                                                                           : VK_NULL_HANDLE;    \
    })

VkCommandBuffer replay_context_begin(struct replay_context *replay);
void replay_context_end(struct replay_context *replay, VkCommandBuffer commands);
void replay_context_discard(struct replay_context *replay, VkCommandBuffer commands);

// All three do nothing after a failure. `commands` and `chain` may be NULL.
bool replay_context_submit(struct replay_context *replay, VkCommandBuffer commands,
                           const void *chain);
bool replay_context_wait(struct replay_context *replay,
                         uint64_t timeout_ns); // whether the queue has caught up
bool replay_context_run(struct replay_context *replay, VkCommandBuffer commands);
void replay_context_close(struct replay_context *replay);

// Everything before it is finished and visible, to the host too, before anything after it starts.
void full_barrier(const struct device *device, VkCommandBuffer commands);
// Of all the image's aspects. One that is to be UNDEFINED stays as it is.
void move_layouts(const struct device *device, VkCommandBuffer commands, VkImage image,
                  VkImageSubresourceRange range, struct layouts from, struct layouts to);

static inline struct layouts both_in(VkImageLayout layout)
{
    return (struct layouts){layout, layout};
}
