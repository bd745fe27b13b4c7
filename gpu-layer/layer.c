// The layer as the loader sees it: a function that finds functions by name.
//
// track/ remembers objects and copies commands from the start, frame.c waits for the chosen frame,
// and analyze/ takes that apart. docs/gpu.md tells how.
#include "frame.h"
#include "track/descriptors.h"
#include "track/layouts.h"
#include "track/lifetime.h"
#include "track/pipelines.h"
#include "track/recording.h"
#include "track/semaphores.h"

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *out)
{
    struct gpu_control *control = frame_control();
    VkResult result = instance_create(info, allocator, out);
    if (control) {
        control->instances_tried++;
        control->instances += result == VK_SUCCESS;
    }
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *out)
{
    VkResult result = device_create(physical, info, allocator, out);
    if (frame_control())
        frame_control()->devices += result == VK_SUCCESS;
    return result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = device_of(handle);
    frame_lose_device(device);
    layouts_destroy_retired(device);
    device_destroy(device, allocator);
}

static PFN_vkVoidFunction find_in(const struct hook *hooks, const char *name)
{
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->function;
}

static PFN_vkVoidFunction find_hook(const char *name)
{
    static const struct hook *const tables[] = {
        frame_hooks,  object_hooks,   buffer_hooks,    image_hooks,           descriptor_hooks,
        pass_hooks,   pipeline_hooks, recording_hooks, pipeline_layout_hooks, semaphore_hooks,
        layout_hooks, template_hooks, wait_hooks,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (find_in(tables[i], name))
            return find_in(tables[i], name);
    for (const struct command_type *const *type = command_types; *type; type++)
        if (strcmp((*type)->name, name) == 0)
            return (*type)->hook;
    return NULL;
}

// Only what the next layer has is hooked.
static PFN_vkVoidFunction hooked(const char *name, PFN_vkVoidFunction next)
{
    if (!next || !frame_control())
        return next;
    PFN_vkVoidFunction hook = find_hook(name);
    return hook ? hook : starts_with(name, "vkCmd") ? hook_unknown_command(name, next) : next;
}

static PFN_vkVoidFunction find_for_device(VkDevice device, const char *name);
static PFN_vkVoidFunction find_for_instance(VkInstance instance, const char *name);

static const struct hook device_hooks[] = {
    HOOK(GetDeviceProcAddr, find_for_device),
    HOOK(DestroyDevice, destroy_device),
    {0},
};

static const struct hook instance_hooks[] = {
    HOOK(GetInstanceProcAddr, find_for_instance),
    HOOK(CreateInstance, create_instance),
    HOOK(DestroyInstance, instance_destroy),
    HOOK(CreateDevice, create_device),
    {0},
};

static PFN_vkVoidFunction find_for_device(VkDevice device, const char *name)
{
    PFN_vkVoidFunction own = find_in(device_hooks, name);
    return own ? own : hooked(name, device_of(device)->calls.GetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction find_for_instance(VkInstance instance, const char *name)
{
    PFN_vkVoidFunction own = find_in(instance_hooks, name);
    own = own ? own : find_in(device_hooks, name);
    return own || !instance
               ? own
               : hooked(name, instance_of(instance)->calls.GetInstanceProcAddr(instance, name));
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion =
        MIN(pVersionStruct->loaderLayerInterfaceVersion, 2);
    pVersionStruct->pfnGetInstanceProcAddr = find_for_instance;
    pVersionStruct->pfnGetDeviceProcAddr = find_for_device;
    return VK_SUCCESS;
}
