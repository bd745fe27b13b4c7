// workshop.h: the layer's own Vulkan objects for analysing one submit, and its own submits.
//
// What cannot be made is NULL. Everything goes when the workshop is closed.
#pragma once

#include "track/passes.h"

struct workshop {
    struct device *device;
    struct queue *queue;
    VkCommandPool pool;
    VkFence fence;              // of the latest submit, until that is known to be done
    VkResult failure;           // of the first command buffer, submit or wait that failed
    VkPipeline placeholders[2]; // by bind point
    struct owned *owned;        // array
};

// `mapped` may be NULL; otherwise the memory is coherent, and cached where that can be had.
VkBuffer workshop_buffer(struct workshop *shop, VkDeviceSize size, void **mapped);
VkImage workshop_image(struct workshop *shop, const VkImageCreateInfo *info);
VkQueryPool workshop_queries(struct workshop *shop, VkQueryPoolCreateInfo info);
// Returns whether `result` is success, and then takes the object.
bool workshop_own(struct workshop *shop, VkResult result, VkObjectType type, const void *handle);

VkCommandBuffer workshop_begin(struct workshop *shop);
void workshop_end(struct workshop *shop, VkCommandBuffer commands);
void workshop_discard(struct workshop *shop, VkCommandBuffer commands);

// All three do nothing after a failure. `commands` and `chain` may be NULL.
bool workshop_submit(struct workshop *shop, VkCommandBuffer commands, const void *chain);
bool workshop_wait(struct workshop *shop, uint64_t timeout_ns); // whether the queue has caught up
bool workshop_run(struct workshop *shop, VkCommandBuffer commands);
void workshop_close(struct workshop *shop);

// Everything before it is finished and visible, to the host too, before anything after it starts.
void full_barrier(const struct device *device, VkCommandBuffer commands);
// Of all the image's aspects. One that is to be UNDEFINED stays as it is.
void move_layouts(const struct device *device, VkCommandBuffer commands, VkImage image,
                  VkImageSubresourceRange range, struct layouts from, struct layouts to);

static inline struct layouts both_in(VkImageLayout layout)
{
    return (struct layouts){layout, layout};
}
