// lifetime.h: instances and devices, as they are created and destroyed.
#pragma once

#include "track/device.h"

VkResult instance_create(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkInstance *out);
void instance_destroy(VkInstance handle, const VkAllocationCallbacks *allocator);
VkResult device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkDevice *out);
void device_destroy(struct device *device, const VkAllocationCallbacks *allocator);
