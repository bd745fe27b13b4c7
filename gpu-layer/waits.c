// After the program has waited for the GPU, what the layer could not wait for may have run.
#include "frame.h"

static VkResult after_wait(VkResult result)
{
    frame_poll();
    return result;
}

static VkResult wait_for_queue(VkQueue queue)
{
    return after_wait(device_of(queue)->calls.QueueWaitIdle(queue));
}

static VkResult wait_for_device(VkDevice device)
{
    return after_wait(device_of(device)->calls.DeviceWaitIdle(device));
}

static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout)
{
    return after_wait(device_of(device)->calls.WaitForFences(device, count, fences, all, timeout));
}

static VkResult wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                    uint64_t timeout)
{
    return after_wait(KHR_OR_CORE(device_of(device)->calls, WaitSemaphores)(device, info, timeout));
}

static VkResult poll_fence(VkDevice device, VkFence fence)
{
    return after_wait(device_of(device)->calls.GetFenceStatus(device, fence));
}

static VkResult poll_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t *value)
{
    return after_wait(
        KHR_OR_CORE(device_of(device)->calls, GetSemaphoreCounterValue)(device, semaphore, value));
}

const struct hook wait_hooks[] = {
    HOOK(QueueWaitIdle, wait_for_queue),
    HOOK(DeviceWaitIdle, wait_for_device),
    HOOK(WaitForFences, wait_for_fences),
    HOOK(GetFenceStatus, poll_fence),
    HOOK_WITH_KHR(GetSemaphoreCounterValue, poll_semaphore),
    HOOK_WITH_KHR(WaitSemaphores, wait_for_semaphores),
    {0},
};
