// device.h: instances, devices and queues, and the next layer's functions for them.
#pragma once

#include "base/reflect.h"

#include <vulkan/vk_layer.h>

#define DECLARE_CALL(name) PFN_vk##name name;
struct instance_calls {
    EACH_INSTANCE_CALL(DECLARE_CALL)
};
struct device_calls {
    EACH_DEVICE_CALL(DECLARE_CALL)
};
#undef DECLARE_CALL

// An extension's function is there only if it was enabled. A core one may be there and not work.
#define KHR_OR_CORE(calls, name) ((calls).name##KHR ? (calls).name##KHR : (calls).name)

// A function of ours, in place of the next layer's. Tables of these end in a zeroed row.
struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};
// clang-format off
#define HOOK(name, function) {"vk" #name, _Generic(function, PFN_vk##name: (PFN_vkVoidFunction)function)}
// clang-format on
#define HOOK_WITH_KHR(name, function) HOOK(name, function), HOOK(name##KHR, function)

struct instance {
    struct instance_calls calls;
    VkInstance handle;
    uint32_t api_version;
};

enum {
    MOST_LABELS = 64,
    LABEL_SIZE = 256,
};

// Labels deeper than MOST_LABELS are only counted.
struct label_stack {
    uint32_t depth;
    char names[MOST_LABELS][LABEL_SIZE];
};

struct queue {
    VkQueue handle;
    uint32_t family, index;
    VkQueueFamilyProperties properties;
    struct label_stack own_labels, command_labels; // those that are open
};

struct device {
    struct device_calls calls;
    VkDevice handle;
    VkPhysicalDevice physical;
    struct instance *instance;
    PFN_vkSetDeviceLoaderData set_loader_data;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    char driver[2 * VK_MAX_DRIVER_NAME_SIZE];
    bool has_statistics, has_precise_occlusion, has_depth_resolve;
    bool has_machine_code, has_hardware_counters;
    struct queue **queues;   // array
    _Atomic uint32_t number; // from 1, among those with work in the frame; 0 until it has some

    pthread_mutex_t lock; // of all that follows, and never held while waiting
    struct object_entry *objects;
    struct object_count *object_counts;
    struct object **kept_objects; // array: removed while they may still be read
    uint32_t holds;
    struct retired_layout *retired_layouts; // array
    size_t next_sweep;
};

void owner_add(const void *handle, void *value); // an instance or a device
void owner_remove(const void *handle);
// By any dispatchable handle that belongs to it.
struct instance *instance_of(const void *handle);
struct device *device_of(const void *handle);
struct queue *queue_of(struct device *device, VkQueue handle); // NULL if it is protected
