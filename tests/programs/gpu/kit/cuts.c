// Frames that are cut off after a draw, and the files of their targets.
#include "inside.h"

#include <limits.h>
#include <sys/stat.h>

static uint32_t last_draw, draws_seen;
static bool is_unsaved;

static struct saved {
    char name[32];
    struct buffer texels;
} saved[32];
static size_t saved_count;

static struct carried {
    const struct buffer *buffer;
    void *contents;
} carried[8];
static size_t carried_count;

void carries_over(const struct buffer *buffer)
{
    carried[carried_count++].buffer = buffer;
}

void start_cut(uint32_t draw)
{
    for (struct carried *each = carried; each < carried + carried_count; each++) {
        size_t size = each->buffer->size;
        each->contents = each->contents ?: memcpy(malloc(size), each->buffer->bytes, size);
        memcpy(each->buffer->bytes, each->contents, size);
    }
    last_draw = draw;
    draws_seen = saved_count = 0;
}

bool may_draw(void)
{
    if (!last_draw)
        return true;
    is_unsaved |= ++draws_seen == last_draw;
    return draws_seen <= last_draw;
}

bool is_cut_off(void)
{
    return last_draw && draws_seen >= last_draw;
}

bool was_just_cut(void)
{
    bool was = is_unsaved;
    is_unsaved = false;
    return was;
}

static void resolve_depth(struct image *from, struct image *to)
{
    use_as(from, attachment_layout(from));
    use_as(to, attachment_layout(to));
    VkRenderingAttachmentInfo both = {
        TYPE(RENDERING_ATTACHMENT_INFO), .imageView = from->view,
        .imageLayout = from->layout,     .resolveMode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
        .resolveImageView = to->view,    .resolveImageLayout = to->layout,
    };
    VkImageAspectFlags aspects = aspects_of(from->format);
    VkRenderingInfo info = {
        TYPE(RENDERING_INFO),
        .renderArea.extent = {from->width, from->height},
        .layerCount = 1,
        .pDepthAttachment = aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? &both : NULL,
        .pStencilAttachment = aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? &both : NULL,
    };
    vkCmdBeginRendering(cmd, &info);
    vkCmdEndRendering(cmd);
}

static void resolve_color(struct image *from, struct image *to)
{
    use_as(from, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    use_as(to, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VkImageSubresourceLayers part = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
    VkImageResolve region = {
        .srcSubresource = part, .dstSubresource = part, .extent = {from->width, from->height, 1}};
    vkCmdResolveImage(cmd, from->handle, from->layout, to->handle, to->layout, 1, &region);
}

// With multiview, the files of layers after the first end in the layer's number.
static void save_aspect(const struct pass *pass, const struct attachment *attachment,
                        struct image *image, VkImageAspectFlags aspect, const char *name)
{
    size_t size = texel_size(image->format, aspect) * pass->extent.width * pass->extent.height;
    for (uint32_t view = 0; view < (pass->views ?: 1); view++) {
        struct saved *file = &saved[saved_count++];
        snprintf(file->name, sizeof file->name, view ? "%s.%u" : "%s", name, view);
        file->texels = make_buffer(NULL, VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL, size);
        VkImageSubresourceLayers part = {aspect, attachment->level, attachment->layer + view, 1};
        read_back(image, part, &file->texels);
    }
}

static void save_attachment(const struct pass *pass, struct attachment *attachment, int number)
{
    struct image *image = attachment->image, single = {.format = image->format};
    VkImageLayout layout = image->layout;
    if (image->samples > 1) {
        single.usage = image->usage | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
        make_image(&single);
        (is_depth(image) ? resolve_depth : resolve_color)(image, &single);
        image = &single;
    }
    const char *names[] = {(char[]){(char)('0' + number), 0}, "depth", "stencil"};
    for (int bit = 0; bit < 3; bit++)
        if (aspects_of(image->format) >> bit & 1)
            save_aspect(pass, attachment, image, 1 << bit, names[bit]);
    use_as(attachment->image, layout);
}

void save_cut(struct pass *pass, uint32_t subpass)
{
    int number = 0;
    for (uint32_t i = 0; i < pass->attachment_count; i++)
        if (pass->subpasses[subpass].targets >> i & 1)
            save_attachment(pass, &pass->attachments[i], number++);
}

bool finish_cut(const char *folder)
{
    mkdir(folder, 0777);
    for (const struct saved *each = saved; each < saved + saved_count; each++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%u.%s", folder, last_draw, each->name);
        FILE *file = fopen(path, "wb");
        if (!file || !fwrite(each->texels.bytes, each->texels.size, 1, file) || fclose(file))
            die("cannot write %s", path);
    }
    return saved_count;
}
