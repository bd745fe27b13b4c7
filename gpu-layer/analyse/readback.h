// readback.h: records the copy of one layer of a target into a buffer, and leaves the image as it
// was.
//
// Colour with several samples is resolved. Depth and stencil give their first sample.
#pragma once

#include "analyse/script.h"
#include "analyse/workshop.h"

struct readback {
    struct workshop *shop;
    struct resolver *resolvers; // array
};

const char *why_unreadable(const struct workshop *shop, const struct target *target); // or NULL
// False if there is no memory to resolve it in.
bool readback_record(struct readback *readback, VkCommandBuffer commands,
                     const struct target *target, VkBuffer buffer, VkDeviceSize offset);
