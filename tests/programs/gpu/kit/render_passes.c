// The VkRenderPass and the framebuffer of a pass.
#include "inside.h"

uint32_t view_mask(const struct pass *pass)
{
    return (1U << pass->views) - 1;
}

struct target_formats formats_of(const struct pass *pass, uint32_t subpass)
{
    struct target_formats formats = {0};
    for (uint32_t i = 0; i < pass->attachment_count; i++) {
        const struct image *image = pass->attachments[i].image;
        if (!(pass->subpasses[subpass].targets >> i & 1))
            continue;
        formats.samples = image->samples;
        VkImageAspectFlags aspects = aspects_of(image->format);
        if (aspects & VK_IMAGE_ASPECT_COLOR_BIT)
            formats.colors[formats.color_count++] = image->format;
        if (aspects & VK_IMAGE_ASPECT_DEPTH_BIT)
            formats.depth = image->format;
        if (aspects & VK_IMAGE_ASPECT_STENCIL_BIT)
            formats.stencil = image->format;
    }
    return formats;
}

VkAttachmentStoreOp store_of(const struct attachment *attachment)
{
    return attachment->is_discarded && !has_option("--cuts") ? VK_ATTACHMENT_STORE_OP_DONT_CARE
                                                             : VK_ATTACHMENT_STORE_OP_STORE;
}

bool starts_undefined(const struct pass *pass, const struct attachment *attachment)
{
    const struct image *image = attachment->image;
    return attachment->load != VK_ATTACHMENT_LOAD_OP_LOAD && image->levels * image->layers == 1 &&
           !pass->area.extent.width;
}

uint32_t list_slots(const struct pass *pass, struct slot *slots)
{
    uint32_t count = pass->attachment_count;
    for (uint32_t i = 0; i < pass->attachment_count; i++) {
        const struct attachment *each = &pass->attachments[i];
        VkImageLayout drawn = attachment_layout(each->image), after = each->after ?: drawn;
        slots[i] = (struct slot){each->image, each->view, each->resolved ? drawn : after};
        if (each->resolved)
            slots[count++] = (struct slot){each->resolved, each->resolved->view, after};
    }
    return count;
}

static VkAttachmentDescription describe(const struct pass *pass, const struct slot *slot,
                                        const struct attachment *drawn)
{
    VkAttachmentLoadOp load = drawn ? drawn->load : VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    VkAttachmentStoreOp store = drawn ? store_of(drawn) : VK_ATTACHMENT_STORE_OP_STORE;
    bool is_kept = drawn && !starts_undefined(pass, drawn);
    return (VkAttachmentDescription){
        .format = slot->image->format,
        .samples = slot->image->samples,
        .loadOp = load,
        .storeOp = store,
        .stencilLoadOp = load,
        .stencilStoreOp = store,
        .initialLayout = is_kept ? attachment_layout(slot->image) : VK_IMAGE_LAYOUT_UNDEFINED,
        .finalLayout = slot->after,
    };
}

struct references {
    VkAttachmentReference colors[MOST_ATTACHMENTS], resolves[MOST_ATTACHMENTS];
    VkAttachmentReference inputs[MOST_ATTACHMENTS], depth;
};

static VkSubpassDescription describe_subpass(const struct pass *pass, struct subpass subpass,
                                             struct references *to)
{
    VkSubpassDescription made = {.pColorAttachments = to->colors, .pInputAttachments = to->inputs};
    uint32_t next_resolved = pass->attachment_count;
    for (uint32_t i = 0; i < pass->attachment_count; i++) {
        const struct attachment *each = &pass->attachments[i];
        uint32_t resolved = each->resolved ? next_resolved++ : VK_ATTACHMENT_UNUSED;
        VkImageLayout layout = attachment_layout(each->image);
        if (subpass.inputs >> i & 1)
            to->inputs[made.inputAttachmentCount++] = (VkAttachmentReference){
                each->resolved ? resolved : i, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
        if (!(subpass.targets >> i & 1))
            continue;
        if (is_depth(each->image)) {
            to->depth = (VkAttachmentReference){i, layout};
            made.pDepthStencilAttachment = &to->depth;
            continue;
        }
        if (each->resolved)
            made.pResolveAttachments = to->resolves;
        to->resolves[made.colorAttachmentCount] = (VkAttachmentReference){resolved, layout};
        to->colors[made.colorAttachmentCount++] = (VkAttachmentReference){i, layout};
    }
    return made;
}

static void make_render_pass(struct pass *pass, const struct slot *slots, uint32_t count)
{
    VkAttachmentDescription attachments[MOST_SLOTS];
    for (uint32_t i = 0; i < count; i++)
        attachments[i] =
            describe(pass, &slots[i], i < pass->attachment_count ? &pass->attachments[i] : NULL);

    struct references references[COUNT(pass->subpasses)];
    VkSubpassDescription subpasses[COUNT(pass->subpasses)];
    for (uint32_t i = 0; i < pass->subpass_count; i++)
        subpasses[i] = describe_subpass(pass, pass->subpasses[i], &references[i]);

    // Each subpass follows the one before it, and what is outside comes before and after all.
    VkSubpassDependency order[5];
    const uint32_t out = VK_SUBPASS_EXTERNAL;
    const uint32_t edges[][2] = {{out, 0}, {0, out}, {0, 1}, {out, 1}, {1, out}};
    for (size_t i = 0; i < COUNT(order); i++)
        order[i] = (VkSubpassDependency){
            edges[i][0],
            edges[i][1],
            edges[i][0] == out ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
                               : VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
            edges[i][1] == out ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
                               : VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
            VK_ACCESS_MEMORY_WRITE_BIT,
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        };

    VkRenderPassMultiviewCreateInfo views = {TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO),
                                             .subpassCount = 1,
                                             .pViewMasks = &(uint32_t){view_mask(pass)}};
    pass->handle =
        CREATE(RenderPass, TYPE(RENDER_PASS_CREATE_INFO), .pNext = pass->views ? &views : NULL,
               .attachmentCount = count, .pAttachments = attachments,
               .subpassCount = pass->subpass_count, .pSubpasses = subpasses,
               .dependencyCount = pass->subpass_count > 1 ? 5 : 2, .pDependencies = order);
    name_object(VK_OBJECT_TYPE_RENDER_PASS, pass->handle, pass->name);
}

static void make_framebuffer(struct pass *pass, const struct slot *slots, uint32_t count)
{
    VkImageView views[MOST_SLOTS];
    VkFramebufferAttachmentImageInfo images[MOST_SLOTS];
    for (uint32_t i = 0; i < count; i++) {
        views[i] = slots[i].view;
        images[i] = (VkFramebufferAttachmentImageInfo){
            TYPE(FRAMEBUFFER_ATTACHMENT_IMAGE_INFO),
            .usage = slots[i].image->usage,
            .width = pass->extent.width,
            .height = pass->extent.height,
            .layerCount = pass->views ?: 1,
            .viewFormatCount = 1,
            .pViewFormats = &slots[i].image->format,
        };
    }
    VkFramebufferAttachmentsCreateInfo described = {TYPE(FRAMEBUFFER_ATTACHMENTS_CREATE_INFO),
                                                    .attachmentImageInfoCount = count,
                                                    .pAttachmentImageInfos = images};
    bool is_imageless = has_option("--imageless");
    pass->framebuffer = CREATE(
        Framebuffer, TYPE(FRAMEBUFFER_CREATE_INFO), .pNext = is_imageless ? &described : NULL,
        .flags = is_imageless ? VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT : 0, .renderPass = pass->handle,
        .attachmentCount = count, .pAttachments = is_imageless ? NULL : views,
        .width = pass->extent.width, .height = pass->extent.height, .layers = 1);
}

void make_pass(struct pass *pass)
{
    for (struct attachment *each = pass->attachments; each->image; each++) {
        each->view = make_view(each->image, each->level, each->layer, pass->views ?: 1);
        pass->extent =
            (VkExtent2D){each->image->width >> each->level, each->image->height >> each->level};
        pass->attachment_count++;
    }
    pass->subpass_count = pass->subpasses[1].targets ? 2 : 1;
    if (pass->subpass_count == 1)
        pass->subpasses[0].targets = (1U << pass->attachment_count) - 1;
    if (is_dynamic())
        return;
    struct slot slots[MOST_SLOTS];
    uint32_t count = list_slots(pass, slots);
    make_render_pass(pass, slots, count);
    make_framebuffer(pass, slots, count);
}
