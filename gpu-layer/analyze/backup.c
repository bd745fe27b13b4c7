#include "analyze/backup.h"

struct backup {
    struct replay_context *replay;
    VkCommandBuffer save, restore;
};

static VkImage make_spare(const struct backup *backup, const struct image *image)
{
    VkImageCreateInfo info = image->info;
    info.flags &= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT |
                  VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    info.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
    info.initialLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    VkImage spare = replay_context_image(backup->replay, &info);
    if (spare)
        move_layouts(
            backup->replay->device, backup->save, spare,
            (VkImageSubresourceRange){image->aspects, 0, info.mipLevels, 0, info.arrayLayers},
            both_in(VK_IMAGE_LAYOUT_UNDEFINED), both_in(VK_IMAGE_LAYOUT_GENERAL));
    return spare;
}

// Contents that are undefined are saved too: where a driver keeps them, programs come to rely on
// it.
static void add_copies(const struct backup *backup, const struct image *image, VkImage spare,
                       VkImageSubresourceRange range, struct layouts before, struct layouts after)
{
    const struct device *device = backup->replay->device;
    const VkImageLayout source = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                        target = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    VkImage own = (VkImage)image->object.handle;
    VkImageSubresourceLayers part = {range.aspectMask, range.baseMipLevel, range.baseArrayLayer, 1};
    VkImageCopy copy = {part, {0}, part, {0}, level_extent(image, range.baseMipLevel)};

    move_layouts(device, backup->save, own, range, before, both_in(source));
    device->calls.CmdCopyImage(backup->save, own, source, spare, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    move_layouts(device, backup->save, own, range, both_in(source), before);

    move_layouts(device, backup->restore, own, range, after, both_in(target));
    device->calls.CmdCopyImage(backup->restore, spare, VK_IMAGE_LAYOUT_GENERAL, own, target, 1,
                               &copy);
    move_layouts(device, backup->restore, own, range, both_in(target), before);
}

static bool add_image(const struct backup *backup, const struct touched_image *touched)
{
    const struct image *image = touched->key;
    bool has_stencil = image->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
    VkImage spare = VK_NULL_HANDLE;
    for (uint32_t level = 0; level < image->info.mipLevels; level++)
        for (uint32_t layer = 0; layer < image->info.arrayLayers; layer++) {
            VkImageSubresourceRange range = {image->aspects, level, 1, layer, 1};
            struct layouts before = layouts_at(image, touched->before, level, layer);
            struct layouts after = layouts_at(image, image->layouts, level, layer);
            if (touched->is_written[subresource_at(image, false, level, layer)] ||
                touched->is_written[subresource_at(image, has_stencil, level, layer)]) {
                if (!spare && !(spare = make_spare(backup, image)))
                    return false;
                add_copies(backup, image, spare, range, before, after);
            } else if (before.main != after.main || before.stencil != after.stencil) {
                move_layouts(backup->replay->device, backup->restore, (VkImage)image->object.handle,
                             range, after, before);
            }
        }
    return true;
}

static bool add_buffers(const struct backup *backup, const struct written_range *ranges)
{
    VkDeviceSize total = 0;
    EACH (range, ranges)
        total += range->end - range->start;
    VkBuffer store = total ? replay_context_buffer(backup->replay, total, NULL) : VK_NULL_HANDLE;
    if (!store)
        return !total;
    PFN_vkCmdCopyBuffer copy = backup->replay->device->calls.CmdCopyBuffer;
    EACH (range, ranges) {
        VkBuffer own = (VkBuffer)range->buffer->object.handle;
        VkDeviceSize size = range->end - range->start;
        total -= size;
        copy(backup->save, own, store, 1, &(VkBufferCopy){range->start, total, size});
        copy(backup->restore, store, own, 1, &(VkBufferCopy){total, range->start, size});
    }
    return true;
}

VkCommandBuffer backup_make(struct replay_context *replay, const struct writes *writes)
{
    struct backup backup = {replay, replay_context_begin(replay)};
    backup.restore = replay_context_begin(replay);
    bool is_whole = backup.save && backup.restore && add_buffers(&backup, writes->ranges);
    EACH_OF (touched, writes->images, hmlen(writes->images))
        is_whole = is_whole && add_image(&backup, touched);
    if (!is_whole)
        return NULL;
    replay_context_end(replay, backup.save);
    replay_context_end(replay, backup.restore);
    return replay_context_run(replay, backup.save) ? backup.restore : NULL;
}
