// passes.h: render passes and framebuffers.
#pragma once

#include "track/resources.h"

// Of everything but stencil, and of stencil.
struct layouts {
    VkImageLayout main, stencil;
};

struct pass_attachment {
    struct layouts initial, final;
    struct layouts between; // its pieces: that of its last use
};

// Attachments by index, or VK_ATTACHMENT_UNUSED.
struct subpass {
    uint32_t *colors, *resolves; // `resolves` has one more, for depth and stencil
    uint32_t color_count, depth;
    uint32_t view_mask;
};

struct render_pass {
    struct object object;
    struct pass_attachment *attachments;
    struct subpass *subpasses;
    uint32_t attachment_count, subpass_count;
    bool has_clears, has_resolves;
    const char *why_whole; // it cannot be cut; or NULL
    const void *info;      // a copy of either version
};

struct framebuffer {
    struct object object;
    VkImageView *views; // NULL if it is imageless
    uint32_t layers;
};

VkSubpassDescriptionDepthStencilResolve *depth_resolve_of(const VkSubpassDescription2 *subpass);
// As many as the pass has attachments.
const VkImageView *pass_views(struct device *device, const VkRenderPassBeginInfo *begin);

extern const struct hook pass_hooks[];
