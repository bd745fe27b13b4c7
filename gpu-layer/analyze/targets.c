// What passes and transfers write.
#include "analyze/effects.h"

enum {
    MOST_OTHER_TARGETS = 16
}; // of an event that is no draw

static const VkImageAspectFlags depth_stencil =
    VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;

static bool is_listed(const struct event *event, const struct target *wanted)
{
    EACH (target, event->targets)
        if (target->image == wanted->image &&
            memcmp(&target->range, &wanted->range, sizeof wanted->range) == 0)
            return true;
    return false;
}

void add_target(struct command_list *list, struct event *event, struct image *image,
                VkFormat format, VkImageSubresourceRange range, const char *role)
{
    VkImageSubresourceRange within = range_within(image, range);
    struct target target = {image, format, within};
    target.range.levelCount = 1;
    if (image->info.imageType == VK_IMAGE_TYPE_3D) {
        uint32_t slices = level_extent(image, within.baseMipLevel).depth;
        target.range.baseArrayLayer = MIN(range.baseArrayLayer, slices - 1);
        target.range.layerCount = MIN(range.layerCount, slices - target.range.baseArrayLayer);
    }
    target.layouts = layouts_at(image, image->layouts, within.baseMipLevel, within.baseArrayLayer);

    for (VkImageAspectFlags left = within.aspectMask; left; left &= left - 1) {
        target.range.aspectMask = left & -left;
        target.role =
            target.range.aspectMask == VK_IMAGE_ASPECT_COLOR_BIT
                ? role
                : arena_format(
                      &list->arena, "%s%s", starts_with(role, "resolved") ? "resolved " : "",
                      target.range.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT ? "depth" : "stencil");
        if (!is_listed(event, &target))
            arrput(event->targets, target);
    }
}

struct attachments {
    struct command_list *command_list;
    struct event *event;
    uint32_t layers;
};

// `index` is NONE for depth and stencil.
static void add_view(const struct attachments *to, VkImageView handle, VkImageAspectFlags aspects,
                     uint32_t index, bool is_resolve, const struct layouts *layouts)
{
    struct command_list *list = to->command_list;
    const struct image_view *view;
    struct image *image = image_of_view(list->device, handle, &view);
    if (!image)
        return;
    VkImageSubresourceRange range = view->range;
    range.aspectMask = aspects;
    range.layerCount = MIN(range.layerCount, to->layers);
    size_t known = arrlenu(to->event->targets);
    add_target(list, to->event, image, view->format, range,
               arena_format(&list->arena, "%scolor %u", is_resolve ? "resolved " : "", index));
    for (size_t i = known; layouts && i < arrlenu(to->event->targets); i++)
        to->event->targets[i].layouts = *layouts;
}

static void add_subpass(const struct attachments *to, const struct pass *pass,
                        const struct subpass *subpass, bool is_resolve, bool is_cut)
{
    const VkImageView *views = pass_views(to->command_list->device, pass_begin_info(pass->begin));
    for (uint32_t i = 0; views && i <= subpass->color_count; i++) {
        bool is_color = i < subpass->color_count;
        uint32_t index = is_resolve ? subpass->resolves[i]
                         : is_color ? subpass->colors[i]
                                    : subpass->depth;
        if (index != VK_ATTACHMENT_UNUSED)
            add_view(to, views[index], is_color ? VK_IMAGE_ASPECT_COLOR_BIT : depth_stencil, i,
                     is_resolve, is_cut ? &pass->legacy->attachments[index].between : NULL);
    }
}

// The colour attachments, then depth, then stencil. NULL for one that is not there.
static const VkRenderingAttachmentInfo *attachment_at(const VkRenderingInfo *info, uint32_t index,
                                                      VkImageAspectFlags *aspect)
{
    uint32_t colors = info->colorAttachmentCount;
    *aspect = index < colors    ? VK_IMAGE_ASPECT_COLOR_BIT
              : index == colors ? VK_IMAGE_ASPECT_DEPTH_BIT
                                : VK_IMAGE_ASPECT_STENCIL_BIT;
    const VkRenderingAttachmentInfo *attachment = index < colors ? &info->pColorAttachments[index]
                                                  : index == colors ? info->pDepthAttachment
                                                                    : info->pStencilAttachment;
    return attachment && attachment->imageView ? attachment : NULL;
}

static void add_rendering(const struct attachments *to, const VkRenderingInfo *info,
                          bool is_resolve)
{
    for (uint32_t i = 0; i < info->colorAttachmentCount + 2; i++) {
        VkImageAspectFlags aspect;
        const VkRenderingAttachmentInfo *attachment = attachment_at(info, i, &aspect);
        if (attachment && (!is_resolve || attachment->resolveMode))
            add_view(to, is_resolve ? attachment->resolveImageView : attachment->imageView, aspect,
                     i, is_resolve, NULL);
    }
}

static uint32_t layers_of(struct device *device, const struct pass *pass)
{
    uint32_t views = 0;
    for (uint32_t i = 0; i < (pass->legacy ? pass->legacy->subpass_count : 1); i++)
        views |= pass_view_mask(pass, i);
    if (views)
        return 32 - (uint32_t)__builtin_clz(views);
    if (!pass->legacy)
        return rendering_info(pass)->layerCount;
    const struct framebuffer *framebuffer =
        FIND(device, FRAMEBUFFER, pass_begin_info(pass->begin)->framebuffer);
    return framebuffer ? framebuffer->layers : 1;
}

void add_pass_targets(struct command_list *list, const struct pass *pass, enum pass_moment moment,
                      uint32_t subpass, struct event *event)
{
    struct attachments to = {list, event, layers_of(list->device, pass)};
    for (int is_resolve = moment == AFTER_RESOLVING; is_resolve <= (moment >= AFTER_RESOLVING);
         is_resolve++) {
        if (!pass->legacy)
            add_rendering(&to, rendering_info(pass), is_resolve);
        for (uint32_t i = 0; pass->legacy && i < pass->legacy->subpass_count; i++)
            if (moment != IN_SUBPASS || i == subpass)
                add_subpass(&to, pass, &pass->legacy->subpasses[i], is_resolve,
                            moment <= IN_SUBPASS);
    }
}

static void write_view(struct writes *writes, VkImageView handle, VkImageAspectFlags aspect,
                       VkImageLayout layout)
{
    const struct image_view *view;
    struct image *image = image_of_view(writes->command_list->device, handle, &view);
    if (!image)
        return;
    VkImageSubresourceRange range = view->range;
    range.aspectMask = aspect;
    writes_add_image(writes, image, range, layout);
}

void effects_of_rendering(struct writes *writes, const struct pass *pass)
{
    const VkRenderingInfo *info = rendering_info(pass);
    for (uint32_t i = 0; i < info->colorAttachmentCount + 2; i++) {
        VkImageAspectFlags aspect;
        const VkRenderingAttachmentInfo *attachment = attachment_at(info, i, &aspect);
        if (attachment)
            write_view(writes, attachment->imageView, aspect, attachment->imageLayout);
        if (attachment && attachment->resolveMode)
            write_view(writes, attachment->resolveImageView, aspect,
                       attachment->resolveImageLayout);
    }
}

static void write_range(struct writes *writes, struct event *event, VkImage handle,
                        VkImageLayout layout, VkImageSubresourceRange range)
{
    struct image *image = FIND(writes->command_list->device, IMAGE, handle);
    if (!image)
        return;
    writes_add_image(writes, image, range, layout);
    if (arrlen(event->targets) < MOST_OTHER_TARGETS &&
        texel_of(image->info.format, image->aspects & -image->aspects).size)
        add_target(writes->command_list, event, image, image->info.format, range, "destination");
}

static VkImageSubresourceRange range_of(VkImageSubresourceLayers layers)
{
    return (VkImageSubresourceRange){layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer,
                                     layers.layerCount};
}

// To the end of the buffer if the size of a texel is not known.
static VkDeviceSize copied_bytes(struct device *device, VkImage handle,
                                 VkImageSubresourceLayers layers, VkExtent3D extent,
                                 VkDeviceSize row_length, VkDeviceSize image_height)
{
    const struct image *image = FIND(device, IMAGE, handle);
    uint32_t size = image ? texel_of(image->info.format, layers.aspectMask).size : 0;
    if (!size)
        return VK_WHOLE_SIZE;
    VkDeviceSize slices =
        (VkDeviceSize)extent.depth * range_within(image, range_of(layers)).layerCount;
    VkDeviceSize rows = (slices - 1) * MAX(image_height, extent.height) + extent.height - 1;
    return (rows * MAX(row_length, extent.width) + extent.width) * size;
}

// Each of these has a second version, whose members are named alike.
#define TO_IMAGE(info, part)                                                 \
    EACH_OF (region, (info)->pRegions, (info)->regionCount)                  \
        write_range(writes, event, (info)->dstImage, (info)->dstImageLayout, \
                    range_of(region->part));
#define TO_BUFFER(info, offset, size)                       \
    EACH_OF (region, (info)->pRegions, (info)->regionCount) \
        writes_add_buffer(writes, (info)->dstBuffer, region->offset, size);
#define BUFFER_TO_BUFFER(info) TO_BUFFER(info, dstOffset, region->size)
#define BUFFER_TO_IMAGE(info) TO_IMAGE(info, imageSubresource)
#define IMAGE_TO_IMAGE(info) TO_IMAGE(info, dstSubresource)
#define IMAGE_TO_BUFFER(info)                                                                      \
    TO_BUFFER(info, bufferOffset,                                                                  \
              copied_bytes(writes->command_list->device, (info)->srcImage,                         \
                           region->imageSubresource, region->imageExtent, region->bufferRowLength, \
                           region->bufferImageHeight))
#define BOTH_VERSIONS(Name, HOW)                        \
    case CMD_##Name:                                    \
        HOW(ARGUMENTS(command, Name))                   \
        break;                                          \
    case CMD_##Name##2:                                 \
        HOW(ARGUMENTS(command, Name##2)->p##Name##Info) \
        break;

void effects_of_transfer(struct writes *writes, const struct command *command, struct event *event)
{
    // Clearing depth starts as clearing colour does, and filling a buffer as updating one.
    const struct ClearColorImage *clear = ARGUMENTS(command, ClearColorImage);
    const struct UpdateBuffer *update = ARGUMENTS(command, UpdateBuffer);
    switch (command->type->id) {
        BOTH_VERSIONS(CopyBuffer, BUFFER_TO_BUFFER)
        BOTH_VERSIONS(CopyBufferToImage, BUFFER_TO_IMAGE)
        BOTH_VERSIONS(CopyImageToBuffer, IMAGE_TO_BUFFER)
        BOTH_VERSIONS(CopyImage, IMAGE_TO_IMAGE)
        BOTH_VERSIONS(BlitImage, IMAGE_TO_IMAGE)
        BOTH_VERSIONS(ResolveImage, IMAGE_TO_IMAGE)
    case CMD_ClearColorImage:
    case CMD_ClearDepthStencilImage:
        EACH_OF (range, clear->pRanges, clear->rangeCount)
            write_range(writes, event, clear->image, clear->imageLayout, *range);
        break;
    case CMD_UpdateBuffer:
    case CMD_FillBuffer:
        writes_add_buffer(writes, update->dstBuffer, update->dstOffset, update->dataSize);
        break;
    default:
        break;
    }
}
