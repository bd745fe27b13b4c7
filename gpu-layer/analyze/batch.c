#include "analyze/batch.h"

#include "track/semaphores.h"

static const VkSubmitInfo *first_version(const struct submit_call *call, uint32_t index)
{
    return call->is_second_version ? NULL : (const VkSubmitInfo *)call->batches + index;
}

static const VkSubmitInfo2 *second_version(const struct submit_call *call, uint32_t index)
{
    return call->is_second_version ? (const VkSubmitInfo2 *)call->batches + index : NULL;
}

VkCommandBuffer *batch_buffers(const struct submit_call *call, uint32_t index)
{
    const VkSubmitInfo *one = first_version(call, index);
    const VkSubmitInfo2 *two = second_version(call, index);
    VkCommandBuffer *buffers = NULL;
    for (uint32_t i = 0; i < (one ? one->commandBufferCount : two->commandBufferInfoCount); i++)
        arrput(buffers, one ? one->pCommandBuffers[i] : two->pCommandBufferInfos[i].commandBuffer);
    return buffers;
}

void batch_note_semaphores(const struct submit_call *call, uint32_t index)
{
    const VkSubmitInfo *one = first_version(call, index);
    const VkSubmitInfo2 *two = second_version(call, index);
    if (two) {
        EACH_OF (wait, two->pWaitSemaphoreInfos, two->waitSemaphoreInfoCount)
            semaphore_note_wait(call->device, wait->semaphore, wait->value);
        EACH_OF (signal, two->pSignalSemaphoreInfos, two->signalSemaphoreInfoCount)
            semaphore_note_signal(call->device, signal->semaphore, signal->value);
        return;
    }
    const VkTimelineSemaphoreSubmitInfo *values =
        CHAIN_FIND(one, VkTimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO);
    for (uint32_t i = 0; values && values->pWaitSemaphoreValues &&
                         i < MIN(one->waitSemaphoreCount, values->waitSemaphoreValueCount);
         i++)
        semaphore_note_wait(call->device, one->pWaitSemaphores[i], values->pWaitSemaphoreValues[i]);
    for (uint32_t i = 0; values && values->pSignalSemaphoreValues &&
                         i < MIN(one->signalSemaphoreCount, values->signalSemaphoreValueCount);
         i++)
        semaphore_note_signal(call->device, one->pSignalSemaphores[i],
                              values->pSignalSemaphoreValues[i]);
}

bool batch_is_plain(const struct submit_call *call, uint32_t index)
{
    const VkSubmitInfo *one = first_version(call, index);
    const VkSubmitInfo2 *two = second_version(call, index);
    for (const VkBaseInStructure *link = one ? one->pNext : two->pNext; link; link = link->pNext)
        if (link->sType == VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO ||
            link->sType == VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR ||
            (link->sType == VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO &&
             ((const VkProtectedSubmitInfo *)link)->protectedSubmit))
            return false;
    return one || !two->flags;
}

VkResult batches_submit(const struct submit_call *call, uint32_t first, uint32_t count,
                        VkFence fence)
{
    const struct device_calls *calls = &call->device->calls;
    if (call->is_second_version)
        return KHR_OR_CORE(*calls, QueueSubmit2)(call->queue, count,
                                                 count ? second_version(call, first) : NULL, fence);
    return calls->QueueSubmit(call->queue, count, count ? first_version(call, first) : NULL, fence);
}

VkResult batch_submit(const struct submit_call *call, uint32_t index, enum batch_parts parts)
{
    struct submit_call part = *call;
    if (call->is_second_version) {
        VkSubmitInfo2 info = *second_version(call, index);
        info.waitSemaphoreInfoCount *= !!(parts & BATCH_WAITS);
        info.commandBufferInfoCount *= !!(parts & BATCH_COMMANDS);
        info.signalSemaphoreInfoCount *= !!(parts & BATCH_SIGNALS);
        part.batches = &info;
        return batches_submit(&part, 0, 1, VK_NULL_HANDLE);
    }
    VkSubmitInfo info = *first_version(call, index);
    info.waitSemaphoreCount *= !!(parts & BATCH_WAITS);
    info.commandBufferCount *= !!(parts & BATCH_COMMANDS);
    info.signalSemaphoreCount *= !!(parts & BATCH_SIGNALS);

    // Drivers take the counts of values to be those of the semaphores.
    AUTO_ARENA struct arena arena = {0};
    VkTimelineSemaphoreSubmitInfo *values =
        chain_edit(&arena, &info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (values) {
        values->waitSemaphoreValueCount *= !!(parts & BATCH_WAITS);
        values->signalSemaphoreValueCount *= !!(parts & BATCH_SIGNALS);
    }
    part.batches = &info;
    return batches_submit(&part, 0, 1, VK_NULL_HANDLE);
}
