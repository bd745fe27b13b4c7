#include "track/lifetime.h"

#include "track/features.h"
#include "track/objects.h"

// The loader's structs for instances and for devices start alike.
static void *loader_link(const void *chain, VkStructureType tag, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *link = chain_find(chain, tag);
    while (link && link->function != function)
        link = chain_find(link->pNext, tag);
    return (void *)link;
}

VkResult instance_create(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkInstance *out)
{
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

void instance_destroy(VkInstance handle, const VkAllocationCallbacks *allocator)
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

static void load_calls(struct device *device, PFN_vkGetDeviceProcAddr find)
{
#define LOAD(name) device->calls.name = (PFN_vk##name)find_call(device, find, "vk" #name);
    EACH_DEVICE_CALL(LOAD)
#undef LOAD
    device->calls.GetDeviceProcAddr = find;
}

VkResult device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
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
    load_calls(device, next.pfnNextGetDeviceProcAddr);
    add_queues(device, info);
    owner_add(*out, device);
    return result;
}

void device_destroy(struct device *device, const VkAllocationCallbacks *allocator)
{
    owner_remove(device->handle);
    device->calls.DestroyDevice(device->handle, allocator);
    objects_free(device);
    EACH (queue, device->queues)
        free(*queue);
    arrfree(device->queues);
    pthread_mutex_destroy(&device->lock);
    free(device);
}
