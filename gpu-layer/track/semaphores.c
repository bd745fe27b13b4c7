#include "track/semaphores.h"

struct timeline {
    struct object object;
    uint64_t awaited, promised; // the highest of each
};

void semaphore_note_wait(struct device *device, VkSemaphore handle, uint64_t value)
{
    struct timeline *timeline = FIND(device, SEMAPHORE, handle);
    if (timeline)
        timeline->awaited = MAX(timeline->awaited, value);
}

void semaphore_note_signal(struct device *device, VkSemaphore handle, uint64_t value)
{
    struct timeline *timeline = FIND(device, SEMAPHORE, handle);
    if (timeline)
        timeline->promised = MAX(timeline->promised, value);
}

// The lock keeps another thread from destroying a semaphore while it is asked for its value.
bool semaphores_are_met(struct device *device)
{
    LOCK(&device->lock);
    EACH_OF (entry, device->objects, hmlen(device->objects)) {
        const struct timeline *timeline = (const struct timeline *)entry->value;
        if (entry->key.type != VK_OBJECT_TYPE_SEMAPHORE || timeline->awaited <= timeline->promised)
            continue;
        uint64_t value = 0;
        KHR_OR_CORE(device->calls, GetSemaphoreCounterValue)
        (device->handle, (VkSemaphore)entry->key.handle, &value);
        if (value < timeline->awaited)
            return false;
    }
    return true;
}

static VkResult create_semaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkSemaphore *out)
{
    struct device *device = device_of(handle);
    VkResult result = device->calls.CreateSemaphore(handle, info, allocator, out);
    const VkSemaphoreTypeCreateInfo *type =
        CHAIN_FIND(info, VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO);
    if (result == VK_SUCCESS && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
        ADD(device, SEMAPHORE, *out, struct timeline);
    return result;
}

DEFINE_DESTROY(destroy_semaphore, Semaphore, SEMAPHORE)

const struct hook semaphore_hooks[] = {
    HOOK(CreateSemaphore, create_semaphore),
    HOOK(DestroySemaphore, destroy_semaphore),
    {0},
};
