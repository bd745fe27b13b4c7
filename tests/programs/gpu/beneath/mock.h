// mock.h: a Vulkan layer that pretends to be hardware with VK_KHR_performance_query and
// VK_KHR_pipeline_executable_properties, and with fussy images. It serves one device, and one
// thread at a time.
//
// Each broken rule is a line on the standard output that starts with "mock:".
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define RULE(condition) \
    ((condition) ? true : (printf("mock: %s needs %s\n", __func__, #condition), false))

extern PFN_vkGetDeviceProcAddr next_device_function;
extern VkDevice the_device;
#define NEXT(name) ((PFN_vk##name)next_device_function(the_device, "vk" #name))
// These are looked up with the instance. Later the loader would answer with the top of the chain.
extern PFN_vkGetPhysicalDeviceImageFormatProperties next_get_limits;
extern PFN_vkGetPhysicalDeviceImageFormatProperties2 next_get_limits2;
extern bool has_counters, has_executables; // the extension and its feature are both enabled

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};
#define HOOK(name, function)                     \
    {                                            \
        "vk" #name, (PFN_vkVoidFunction)function \
    }
extern const struct hook counter_hooks[], executable_hooks[], image_hooks[];

void *find_in_chain(const void *first, VkStructureType type);
// The second half of a call that is made twice: lowers *count to what there is.
VkResult settle_count(uint32_t *count, const void *list, uint32_t available);
