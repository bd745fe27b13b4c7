// The mock's place in the loader's chain, and the extensions that it claims.
#include "mock.h"

#include <vulkan/vk_layer.h>

PFN_vkGetDeviceProcAddr next_device_function;
VkDevice the_device;
bool has_counters, has_executables;

PFN_vkGetPhysicalDeviceImageFormatProperties next_get_limits;
PFN_vkGetPhysicalDeviceImageFormatProperties2 next_get_limits2;

static PFN_vkGetInstanceProcAddr next_instance_function;
static VkInstance the_instance;
static PFN_vkEnumerateDeviceExtensionProperties next_list_extensions;
static PFN_vkGetPhysicalDeviceFeatures2 next_get_features;

static const VkExtensionProperties extensions[] = {
    {VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME, 1},
    {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1}};

void *find_in_chain(const void *first, VkStructureType type)
{
    const VkBaseInStructure *each = first;
    while (each && each->sType != type)
        each = each->pNext;
    return (void *)each;
}

VkResult settle_count(uint32_t *count, const void *list, uint32_t available)
{
    if (list && *count < available)
        return VK_INCOMPLETE;
    *count = available;
    return VK_SUCCESS;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = &(VkLayerInstanceCreateInfo){.pNext = info->pNext};
    do
        link = find_in_chain(link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, instance);
    if (result != VK_SUCCESS)
        return result;
    the_instance = *instance;
    next_instance_function = next;
    next_get_limits = (PFN_vkGetPhysicalDeviceImageFormatProperties)next(
        *instance, "vkGetPhysicalDeviceImageFormatProperties");
    next_get_limits2 = (PFN_vkGetPhysicalDeviceImageFormatProperties2)next(
        *instance, "vkGetPhysicalDeviceImageFormatProperties2");
    next_list_extensions = (PFN_vkEnumerateDeviceExtensionProperties)next(
        *instance, "vkEnumerateDeviceExtensionProperties");
    next_get_features =
        (PFN_vkGetPhysicalDeviceFeatures2)next(*instance, "vkGetPhysicalDeviceFeatures2");
    return result;
}

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                VkExtensionProperties *list)
{
    if (layer)
        return next_list_extensions(physical, layer, count, list);
    static VkExtensionProperties all[1024];
    uint32_t real = COUNT(all) - COUNT(extensions);
    next_list_extensions(physical, NULL, &real, all);
    memcpy(all + real, extensions, sizeof extensions);
    VkResult result = settle_count(count, list, real + COUNT(extensions));
    if (list)
        memcpy(list, all, *count * sizeof *list);
    return result;
}

// The first feature of each extension, or NULL.
static VkBool32 *counters_feature(const void *chain)
{
    VkPhysicalDevicePerformanceQueryFeaturesKHR *found =
        find_in_chain(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR);
    return found ? &found->performanceCounterQueryPools : NULL;
}

static VkBool32 *executables_feature(const void *chain)
{
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *found = find_in_chain(
        chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    return found ? &found->pipelineExecutableInfo : NULL;
}

static void set_features(VkBool32 *const both[2], bool value)
{
    for (int i = 0; i < 2; i++)
        if (both[i])
            *both[i] = value;
}

static void get_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    next_get_features(physical, features);
    set_features((VkBool32 *[]){counters_feature(features), executables_feature(features)}, true);
}

static bool is_enabled(const VkDeviceCreateInfo *info, int extension, const VkBool32 *feature)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], extensions[extension].extensionName) == 0)
            return feature && *feature;
    return false;
}

// The loader keeps from the driver the extensions that it does not have.
static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = &(VkLayerDeviceCreateInfo){.pNext = info->pNext};
    do
        link = find_in_chain(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        the_instance, "vkCreateDevice");
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    has_counters = is_enabled(info, 0, counters_feature(info));
    has_executables = is_enabled(info, 1, executables_feature(info));
    // The driver would refuse their features.
    VkBool32 *own[] = {has_counters ? counters_feature(info) : NULL,
                       has_executables ? executables_feature(info) : NULL};
    set_features(own, false);
    VkResult result = create(physical, info, allocator, device);
    set_features(own, true);
    the_device = *device;
    return result;
}

PFN_vkVoidFunction mock_instance_function(VkInstance instance, const char *name);
PFN_vkVoidFunction mock_device_function(VkDevice device, const char *name);

static PFN_vkVoidFunction find_hook(const char *name)
{
    const struct hook own[] = {HOOK(GetInstanceProcAddr, mock_instance_function),
                               HOOK(GetDeviceProcAddr, mock_device_function),
                               HOOK(CreateInstance, create_instance),
                               HOOK(EnumerateDeviceExtensionProperties, list_extensions),
                               HOOK(GetPhysicalDeviceFeatures2, get_features),
                               HOOK(GetPhysicalDeviceFeatures2KHR, get_features),
                               HOOK(CreateDevice, create_device),
                               {0}};
    const struct hook *tables[] = {own, counter_hooks, executable_hooks, image_hooks};
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct hook *hook = tables[i]; hook->name; hook++)
            if (strcmp(hook->name, name) == 0)
                return hook->function;
    return NULL;
}

PFN_vkVoidFunction mock_instance_function(VkInstance instance, const char *name)
{
    return find_hook(name) ?: next_instance_function(instance, name);
}

PFN_vkVoidFunction mock_device_function(VkDevice device, const char *name)
{
    return find_hook(name) ?: next_device_function(device, name);
}
