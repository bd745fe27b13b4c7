// features.h: turns on what the analysis can use, beside what the program asked for.
#pragma once

#include "track/device.h"

// Both edit a shallow copy of the program's struct.
void features_extend_instance(struct arena *arena, VkInstanceCreateInfo *info, uint32_t version);
// It also fills in the device's `driver` and `has_` members.
void features_extend_device(struct arena *arena, struct device *device, VkDeviceCreateInfo *info);
