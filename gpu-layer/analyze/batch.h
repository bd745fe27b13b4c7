// batch.h: one VkSubmitInfo of either version, which can be submitted in parts.
#pragma once

#include "track/device.h"

struct submit_call {
    struct device *device;
    VkQueue queue;
    const void *batches;
    uint32_t count;
    bool is_second_version;
};

enum batch_parts {
    BATCH_WAITS = 1,
    BATCH_COMMANDS = 2,
    BATCH_SIGNALS = 4,
    BATCH_ALL = 7,
};

VkCommandBuffer *batch_buffers(const struct submit_call *call, uint32_t index); // an array
void batch_note_semaphores(const struct submit_call *call, uint32_t index);
// Whether its commands mean the same in a submit of the layer's.
bool batch_is_plain(const struct submit_call *call, uint32_t index);

VkResult batch_submit(const struct submit_call *call, uint32_t index, enum batch_parts parts);
VkResult batches_submit(const struct submit_call *call, uint32_t first, uint32_t count,
                        VkFence fence);
