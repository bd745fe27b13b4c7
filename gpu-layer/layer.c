// The layer as the loader sees it: instances, devices, and a function that finds functions by name.
//
// track/ remembers objects and copies commands from the start, frame.c waits for the chosen frame,
// and analyze/ takes that apart. docs/gpu.md tells how.
#include "frame.h"
#include "track/descriptors.h"
#include "track/features.h"
#include "track/layouts.h"
#include "track/pipelines.h"
#include "track/recording.h"
#include "track/semaphores.h"

// The loader's structs for instances and for devices start alike.
static void *loader_link(const void *chain, VkStructureType tag, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *link = chain_find(chain, tag);
    while (link && link->function != function)
        link = chain_find(link->pNext, tag);
    return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *out)
{
    struct gpu_control *control = frame_control();
    VkLayerInstanceCreateInfo *link =
        loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    AUTO_ARENA struct arena arena = {0};
    VkInstanceCreateInfo extended = *info;
    uint32_t version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    features_extend_instance(&arena, &extended, version);
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&extended, allocator, out);
    if (control) {
        control->instances_tried++;
        control->instances += result == VK_SUCCESS;
    }
    if (result != VK_SUCCESS)
        return result;

    struct instance *instance = allocate(sizeof *instance);
    instance->handle = *out;
    instance->api_version = version;
#define LOAD(name) instance->calls.name = (PFN_vk##name)find(*out, "vk" #name);
    EACH_INSTANCE_CALL(LOAD)
#undef LOAD
    instance->calls.GetInstanceProcAddr = find;
    owner_add(*out, instance);
    return result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct instance *instance = instance_of(handle);
    owner_remove(handle);
    instance->calls.DestroyInstance(handle, allocator);
    free(instance);
}

static void add_queues(struct device *device, const VkDeviceCreateInfo *info)
{
    VkQueueFamilyProperties families[64];
    uint32_t family_count = COUNT_OF(families);
    device->instance->calls.GetPhysicalDeviceQueueFamilyProperties(device->physical, &family_count,
                                                                   families);
    EACH_OF (wanted, info->pQueueCreateInfos, info->queueCreateInfoCount) {
        uint32_t family = wanted->queueFamilyIndex;
        for (uint32_t i = 0; i < wanted->queueCount && !wanted->flags && family < family_count;
             i++) {
            struct queue *queue = allocate(sizeof *queue);
            queue->family = family;
            queue->index = i;
            queue->properties = families[family];
            device->calls.GetDeviceQueue(device->handle, family, i, &queue->handle);
            arrput(device->queues, queue);
        }
    }
}

// The loader also asks the instance for what belongs to an instance extension, and may get more.
static PFN_vkVoidFunction find_call(const struct device *device, PFN_vkGetDeviceProcAddr find,
                                    const char *name)
{
    const struct instance *instance = device->instance;
    PFN_vkVoidFunction call = find(device->handle, name);
    return call || !strstr(name, "DebugUtils")
               ? call
               : instance->calls.GetInstanceProcAddr(instance->handle, name);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *out)
{
    const VkStructureType tag = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = loader_link(info->pNext, tag, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *data = loader_link(info->pNext, tag, VK_LOADER_DATA_CALLBACK);
    const VkLayerDeviceLink next = *link->u.pLayerInfo;
    link->u.pLayerInfo = next.pNext;

    struct device *device = allocate(sizeof *device);
    struct instance *instance = device->instance = instance_of(physical);
    device->physical = physical;
    device->set_loader_data = data->u.pfnSetDeviceLoaderData;
    instance->calls.GetPhysicalDeviceProperties(physical, &device->properties);
    instance->calls.GetPhysicalDeviceMemoryProperties(physical, &device->memory);

    AUTO_ARENA struct arena arena = {0};
    VkDeviceCreateInfo extended = *info;
    features_extend_device(&arena, device, &extended);
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = create(physical, &extended, allocator, out);
    if (result != VK_SUCCESS) {
        free(device);
        return result;
    }
    device->handle = *out;
    pthread_mutex_init(&device->lock, NULL);
    PFN_vkGetDeviceProcAddr find = next.pfnNextGetDeviceProcAddr;
#define LOAD(name) device->calls.name = (PFN_vk##name)find_call(device, find, "vk" #name);
    EACH_DEVICE_CALL(LOAD)
#undef LOAD
    device->calls.GetDeviceProcAddr = find;
    add_queues(device, info);
    owner_add(*out, device);
    if (frame_control())
        frame_gain_device();
    return result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = device_of(handle);
    if (frame_control())
        frame_lose_device(device);
    layouts_destroy_retired(device);
    owner_remove(device->handle);
    device->calls.DestroyDevice(device->handle, allocator);
    objects_free(device);
    EACH (queue, device->queues)
        free(*queue);
    arrfree(device->queues);
    pthread_mutex_destroy(&device->lock);
    free(device);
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
    HOOK(DestroyInstance, destroy_instance),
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
