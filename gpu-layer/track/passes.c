// The two versions of a render pass have structs of different layouts whose members are named
// alike, so what reads either is a macro.
#include "track/passes.h"

static const uint32_t unused = VK_ATTACHMENT_UNUSED;

static void note_use(struct render_pass *pass, uint32_t index, VkImageLayout layout,
                     const void *chain)
{
    const VkAttachmentReferenceStencilLayout *stencil =
        chain_find(chain, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT);
    if (index != unused)
        pass->attachments[index].between =
            (struct layouts){layout, stencil ? stencil->stencilLayout : layout};
}

#define NO_CHAIN(owner) NULL
#define OWN_CHAIN(owner) ((owner)->pNext)

#define USE(pass, reference, CHAIN)                                                  \
    (note_use(pass, (reference)->attachment, (reference)->layout, CHAIN(reference)), \
     (reference)->attachment)

#define READ_PASS(pass, info, CHAIN)                                                   \
    start_pass(pass, (info)->attachmentCount, (info)->subpassCount);                   \
    for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                           \
        __auto_type from = &(info)->pAttachments[i];                                   \
        read_attachment(pass, i, from->flags, from->initialLayout, from->finalLayout,  \
                        CHAIN(from));                                                  \
        (pass)->has_clears |= clears(from->format, from->loadOp, from->stencilLoadOp); \
    }                                                                                  \
    for (uint32_t i = 0; i < (info)->subpassCount; i++) {                              \
        __auto_type from = &(info)->pSubpasses[i];                                     \
        struct subpass *to = start_subpass(pass, i, from->colorAttachmentCount);       \
        EACH_OF (input, from->pInputAttachments, from->inputAttachmentCount)           \
            (void)USE(pass, input, CHAIN);                                             \
        for (uint32_t k = 0; k < to->color_count; k++) {                               \
            to->colors[k] = USE(pass, &from->pColorAttachments[k], CHAIN);             \
            if (from->pResolveAttachments)                                             \
                to->resolves[k] = USE(pass, &from->pResolveAttachments[k], CHAIN);     \
        }                                                                              \
        if (from->pDepthStencilAttachment)                                             \
            to->depth = USE(pass, from->pDepthStencilAttachment, CHAIN);               \
    }

static void start_pass(struct render_pass *pass, uint32_t attachments, uint32_t subpasses)
{
    pass->attachments = ARENA_NEW(&pass->object.arena, struct pass_attachment, attachments);
    pass->subpasses = ARENA_NEW(&pass->object.arena, struct subpass, subpasses);
    pass->attachment_count = attachments;
    pass->subpass_count = subpasses;
}

static struct subpass *start_subpass(struct render_pass *pass, uint32_t index, uint32_t colors)
{
    uint32_t *both = ARENA_NEW(&pass->object.arena, uint32_t, 2 * colors + 1);
    memset(both, 0xff, (2 * colors + 1) * sizeof *both);
    pass->subpasses[index] = (struct subpass){both, both + colors, colors, unused};
    return &pass->subpasses[index];
}

static bool clears(VkFormat format, VkAttachmentLoadOp main, VkAttachmentLoadOp stencil)
{
    VkImageAspectFlags aspects = format_aspects(format);
    return (aspects != VK_IMAGE_ASPECT_STENCIL_BIT && main == VK_ATTACHMENT_LOAD_OP_CLEAR) ||
           (aspects & VK_IMAGE_ASPECT_STENCIL_BIT && stencil == VK_ATTACHMENT_LOAD_OP_CLEAR);
}

static void read_attachment(struct render_pass *pass, uint32_t index,
                            VkAttachmentDescriptionFlags flags, VkImageLayout initial,
                            VkImageLayout final, const void *chain)
{
    const VkAttachmentDescriptionStencilLayout *stencil =
        chain_find(chain, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
    struct pass_attachment *to = &pass->attachments[index];
    to->initial = (struct layouts){initial, stencil ? stencil->stencilInitialLayout : initial};
    to->between = to->final =
        (struct layouts){final, stencil ? stencil->stencilFinalLayout : final};
    if (flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT)
        pass->why_whole = "its attachments may share memory";
}

static bool draws_to(const struct subpass *subpass, uint32_t attachment)
{
    EACH_OF (color, subpass->colors, subpass->color_count)
        if (*color == attachment)
            return true;
    return subpass->depth == attachment;
}

// Each piece steps through all subpasses, and so repeats their resolves.
static void check_resolves(struct render_pass *pass)
{
    EACH_OF (subpass, pass->subpasses, pass->subpass_count)
        for (uint32_t i = 0; i <= subpass->color_count; i++) {
            if (subpass->resolves[i] == unused)
                continue;
            pass->has_resolves = true;
            uint32_t source = i < subpass->color_count ? subpass->colors[i] : subpass->depth;
            EACH_OF (other, pass->subpasses, pass->subpass_count)
                if (draws_to(other, subpass->resolves[i]) ||
                    (other > subpass && draws_to(other, source)))
                    pass->why_whole = "another subpass draws to what one resolves";
        }
}

static void finish_pass(struct render_pass *pass, const struct type *type, const void *info)
{
    check_resolves(pass);
    pass->info = copy_deep(&pass->object.arena, type, info);
    if (!pass->info)
        pass->why_whole = "it uses an extension that is newer than huddle's Vulkan headers";
}

static VkResult create_pass(VkDevice handle, const VkRenderPassCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkRenderPass *out)
{
    struct device *device = device_of(handle);
    VkResult result = device->calls.CreateRenderPass(handle, info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    struct render_pass *pass = ADD(device, RENDER_PASS, *out, struct render_pass);
    READ_PASS(pass, info, NO_CHAIN)
    const VkRenderPassMultiviewCreateInfo *views =
        CHAIN_FIND(info, VkRenderPassMultiviewCreateInfo, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; views && i < views->subpassCount; i++)
        pass->subpasses[i].view_mask = views->pViewMasks[i];
    finish_pass(pass, &type_VkRenderPassCreateInfo, info);
    return result;
}

VkSubpassDescriptionDepthStencilResolve *depth_resolve_of(const VkSubpassDescription2 *subpass)
{
    return (void *)chain_find(subpass->pNext,
                              VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
}

static VkResult create_pass_2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                              const VkAllocationCallbacks *allocator, VkRenderPass *out)
{
    struct device *device = device_of(handle);
    VkResult result = KHR_OR_CORE(device->calls, CreateRenderPass2)(handle, info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    struct render_pass *pass = ADD(device, RENDER_PASS, *out, struct render_pass);
    READ_PASS(pass, info, OWN_CHAIN)
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        struct subpass *subpass = &pass->subpasses[i];
        const VkSubpassDescriptionDepthStencilResolve *depth =
            depth_resolve_of(&info->pSubpasses[i]);
        if (depth && depth->pDepthStencilResolveAttachment)
            subpass->resolves[subpass->color_count] =
                USE(pass, depth->pDepthStencilResolveAttachment, OWN_CHAIN);
        subpass->view_mask = info->pSubpasses[i].viewMask;
    }
    finish_pass(pass, &type_VkRenderPassCreateInfo2, info);
    return result;
}

// An imageless framebuffer states the usage of its images, which is not what the program thinks.
static void restate_usage(struct arena *arena, const struct device *device,
                          VkFramebufferCreateInfo *info)
{
    VkFramebufferAttachmentsCreateInfo *list =
        chain_edit(arena, &info->pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
    if (!list)
        return;
    VkFramebufferAttachmentImageInfo *images =
        ARENA_COPY(arena, list->pAttachmentImageInfos, list->attachmentImageInfoCount);
    list->pAttachmentImageInfos = images;
    EACH_OF (image, images, list->attachmentImageInfoCount)
        image->usage = image_usage(
            device,
            &(VkImageCreateInfo){
                .flags = image->flags,
                .imageType = image->flags & VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT
                                 ? VK_IMAGE_TYPE_3D
                                 : VK_IMAGE_TYPE_2D,
                .format = image->viewFormatCount ? image->pViewFormats[0] : VK_FORMAT_UNDEFINED,
                .samples = VK_SAMPLE_COUNT_1_BIT,
                .usage = image->usage,
            });
}

static VkResult create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkFramebuffer *out)
{
    struct device *device = device_of(handle);
    AUTO_ARENA struct arena arena = {0};
    VkFramebufferCreateInfo real = *info;
    bool is_imageless = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT;
    if (is_imageless)
        restate_usage(&arena, device, &real);
    VkResult result = device->calls.CreateFramebuffer(handle, &real, allocator, out);
    if (result == VK_SUCCESS) {
        struct framebuffer *framebuffer = ADD(device, FRAMEBUFFER, *out, struct framebuffer);
        framebuffer->layers = info->layers;
        framebuffer->views = ARENA_COPY(&framebuffer->object.arena, info->pAttachments,
                                        is_imageless ? 0 : info->attachmentCount);
    }
    return result;
}

const VkImageView *pass_views(struct device *device, const VkRenderPassBeginInfo *begin)
{
    const struct framebuffer *framebuffer = FIND(device, FRAMEBUFFER, begin->framebuffer);
    const VkRenderPassAttachmentBeginInfo *given =
        CHAIN_FIND(begin, VkRenderPassAttachmentBeginInfo, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    return framebuffer && framebuffer->views ? framebuffer->views
           : given                           ? given->pAttachments
                                             : NULL;
}

DEFINE_DESTROY(destroy_pass, RenderPass, RENDER_PASS)
DEFINE_DESTROY(destroy_framebuffer, Framebuffer, FRAMEBUFFER)

const struct hook pass_hooks[] = {
    HOOK(CreateRenderPass, create_pass),           HOOK_WITH_KHR(CreateRenderPass2, create_pass_2),
    HOOK(DestroyRenderPass, destroy_pass),         HOOK(CreateFramebuffer, create_framebuffer),
    HOOK(DestroyFramebuffer, destroy_framebuffer), {0},
};
