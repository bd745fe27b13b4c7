// Images for which usage matters, as it never does to lavapipe: one format cannot be copied from,
// and the others need more memory if they can be.
#include "mock.h"

static const VkFormat unreadable = VK_FORMAT_R16G16_UNORM;
static const VkDeviceSize room_for_copies = 4096;
static VkImage newest_readable;

static bool is_allowed(VkFormat format, VkImageUsageFlags usage)
{
    return format != unreadable || !(usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
}

static VkResult get_limits(VkPhysicalDevice physical, VkFormat format, VkImageType type,
                           VkImageTiling tiling, VkImageUsageFlags usage, VkImageCreateFlags flags,
                           VkImageFormatProperties *limits)
{
    if (!is_allowed(format, usage))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    return next_get_limits(physical, format, type, tiling, usage, flags, limits);
}

static VkResult get_limits2(VkPhysicalDevice physical, const VkPhysicalDeviceImageFormatInfo2 *info,
                            VkImageFormatProperties2 *limits)
{
    if (!is_allowed(info->format, info->usage))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    return next_get_limits2(physical, info, limits);
}

static VkResult create_image(VkDevice device, const VkImageCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkImage *image)
{
    RULE(is_allowed(info->format, info->usage));
    VkResult result = NEXT(CreateImage)(device, info, allocator, image);
    newest_readable = info->usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT ? *image : VK_NULL_HANDLE;
    return result;
}

static void get_needs(VkDevice device, VkImage image, VkMemoryRequirements *needs)
{
    NEXT(GetImageMemoryRequirements)(device, image, needs);
    if (image == newest_readable)
        needs->size += room_for_copies;
}

static void foretell_needs(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                           VkMemoryRequirements2 *needs)
{
    NEXT(GetDeviceImageMemoryRequirements)(device, info, needs);
    if (info->pCreateInfo->usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT)
        needs->memoryRequirements.size += room_for_copies;
}

const struct hook image_hooks[] = {HOOK(GetPhysicalDeviceImageFormatProperties, get_limits),
                                   HOOK(GetPhysicalDeviceImageFormatProperties2, get_limits2),
                                   HOOK(CreateImage, create_image),
                                   HOOK(GetImageMemoryRequirements, get_needs),
                                   HOOK(GetDeviceImageMemoryRequirements, foretell_needs),
                                   {0}};
