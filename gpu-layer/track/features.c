#include "track/features.h"

#include <stdio.h>

static void add_name(struct arena *arena, const char *const **names, uint32_t *count,
                     const char *name)
{
    const char **longer = ARENA_NEW(arena, const char *, *count + 1);
    for (uint32_t i = 0; i < *count; i++)
        if (strcmp(longer[i] = (*names)[i], name) == 0)
            return;
    longer[(*count)++] = name;
    *names = longer;
}

// The loader stands in for a driver that lacks it.
void features_extend_instance(struct arena *arena, VkInstanceCreateInfo *info, uint32_t version)
{
    if (version < VK_API_VERSION_1_1)
        add_name(arena, &info->ppEnabledExtensionNames, &info->enabledExtensionCount,
                 VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
}

struct request {
    struct arena *arena;
    struct device *device;
    VkDeviceCreateInfo *info;
    VkExtensionProperties *offered;
    uint32_t offered_count;
};

#define QUERY(device, name)                                                                     \
    ((device)->instance->api_version < VK_API_VERSION_1_1 ? (device)->instance->calls.name##KHR \
                                                          : (device)->instance->calls.name)

static bool is_offered(const struct request *request, const char *name)
{
    EACH_OF (extension, request->offered, request->offered_count)
        if (strcmp(extension->extensionName, name) == 0)
            return true;
    return false;
}

static void enable(const struct request *request, const char *name)
{
    add_name(request->arena, &request->info->ppEnabledExtensionNames,
             &request->info->enabledExtensionCount, name);
}

static void enable_queries(const struct request *request)
{
    VkDeviceCreateInfo *info = request->info;
    const VkPhysicalDeviceFeatures2 *chained =
        CHAIN_FIND(info, VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2);
    VkPhysicalDeviceFeatures offered, *enabled;
    if (chained) {
        VkPhysicalDeviceFeatures2 *copy = chain_edit(request->arena, &info->pNext, chained->sType);
        if (!copy)
            return;
        enabled = &copy->features;
    } else {
        enabled = ARENA_NEW(request->arena, VkPhysicalDeviceFeatures, 1);
        if (info->pEnabledFeatures)
            *enabled = *info->pEnabledFeatures;
        info->pEnabledFeatures = enabled;
    }
    struct device *device = request->device;
    device->instance->calls.GetPhysicalDeviceFeatures(device->physical, &offered);
    device->has_statistics = enabled->pipelineStatisticsQuery |= offered.pipelineStatisticsQuery;
    device->has_precise_occlusion = enabled->occlusionQueryPrecise |= offered.occlusionQueryPrecise;
}

// An extension whose struct of features starts with the one that is wanted.
static bool enable_feature(const struct request *request, const char *extension,
                           VkStructureType tag)
{
    struct feature {
        VkStructureType sType;
        const void *pNext;
        VkBool32 is_on;
    };
    const struct feature *own = chain_find(request->info->pNext, tag);
    if (!is_offered(request, extension) || (own && !own->is_on))
        return false;
    if (!own) {
        struct feature *feature = (void *)ARENA_NEW(request->arena, char, size_of_structure(tag));
        feature->sType = tag;
        VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, feature};
        QUERY(request->device, GetPhysicalDeviceFeatures2)(request->device->physical, &all);
        if (!feature->is_on)
            return false;
        feature->pNext = request->info->pNext;
        request->info->pNext = feature;
    }
    enable(request, extension);
    return true;
}

static bool enable_depth_resolve(const struct request *request)
{
    static const char *const needed[] = {
        VK_KHR_DEPTH_STENCIL_RESOLVE_EXTENSION_NAME, VK_KHR_CREATE_RENDERPASS_2_EXTENSION_NAME,
        VK_KHR_MULTIVIEW_EXTENSION_NAME, VK_KHR_MAINTENANCE_2_EXTENSION_NAME};
    const struct device *device = request->device;
    if (MIN(device->instance->api_version, device->properties.apiVersion) >= VK_API_VERSION_1_2)
        return true;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!is_offered(request, needed[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        enable(request, needed[i]);
    return true;
}

static void name_driver(const struct request *request)
{
    struct device *device = request->device;
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    if (!is_offered(request, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
        return;
    QUERY(device, GetPhysicalDeviceProperties2)(device->physical, &all);
    snprintf(device->driver, sizeof device->driver, "%s %s", driver.driverName, driver.driverInfo);
}

void features_extend_device(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    struct request request = {arena, device, info};
    PFN_vkEnumerateDeviceExtensionProperties list =
        device->instance->calls.EnumerateDeviceExtensionProperties;
    list(device->physical, NULL, &request.offered_count, NULL);
    request.offered = ARENA_NEW(arena, VkExtensionProperties, request.offered_count);
    list(device->physical, NULL, &request.offered_count, request.offered);

    enable_queries(&request);
    if (!QUERY(device, GetPhysicalDeviceFeatures2))
        return;
    name_driver(&request);
    device->has_depth_resolve = enable_depth_resolve(&request);
    device->has_machine_code = enable_feature(
        &request, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    device->has_hardware_counters =
        enable_feature(&request, VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME,
                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR);
}
