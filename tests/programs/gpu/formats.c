// One pass of two draws for each common format of target, with --msaa of four samples.
#include "kit/examples.h"

#define FLOATS(name)                         \
    {                                        \
#name, VK_FORMAT_##name, "flat.frag" \
    }
#define UINTS(name)                               \
    {                                             \
#name, VK_FORMAT_##name, "flat_uint.frag" \
    }
#define SINTS(name)                               \
    {                                             \
#name, VK_FORMAT_##name, "flat_sint.frag" \
    }
#define DEPTHS(name)            \
    {                           \
#name, VK_FORMAT_##name \
    }

static struct target {
    const char *name;
    VkFormat format;
    const char *fragment;

    struct image image;
    struct pass pass;
    struct pipeline pipeline;
} targets[] = {
    FLOATS(R8_UNORM),
    FLOATS(R8G8_UNORM),
    FLOATS(R8G8B8A8_UNORM),
    FLOATS(R8G8B8A8_SNORM),
    FLOATS(R8G8B8A8_SRGB),
    FLOATS(B8G8R8A8_UNORM),
    FLOATS(B8G8R8A8_SRGB),
    FLOATS(R5G6B5_UNORM_PACK16),
    FLOATS(A1R5G5B5_UNORM_PACK16),
    FLOATS(A2B10G10R10_UNORM_PACK32),
    FLOATS(A2R10G10B10_UNORM_PACK32),
    FLOATS(B10G11R11_UFLOAT_PACK32),
    FLOATS(R16_SFLOAT),
    FLOATS(R16G16_UNORM),
    FLOATS(R16G16_SFLOAT),
    FLOATS(R16G16B16A16_UNORM),
    FLOATS(R16G16B16A16_SFLOAT),
    FLOATS(R32_SFLOAT),
    FLOATS(R32G32_SFLOAT),
    FLOATS(R32G32B32A32_SFLOAT),
    UINTS(R8_UINT),
    UINTS(R16G16_UINT),
    UINTS(R32_UINT),
    SINTS(R8G8B8A8_SINT),
    SINTS(R32G32B32A32_SINT),
    DEPTHS(D16_UNORM),
    DEPTHS(X8_D24_UNORM_PACK32),
    DEPTHS(D32_SFLOAT),
    DEPTHS(S8_UINT),
    DEPTHS(D24_UNORM_S8_UINT),
    DEPTHS(D32_SFLOAT_S8_UINT),
};
static struct bindings no_bindings;

static void make_target(struct target *target)
{
    VkImageAspectFlags aspects = aspects_of(target->format);
    target->image = (struct image){target->name, target->format,
                                   target->fragment ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                                                    : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                                   .samples = has_option("--msaa") ? 4 : 1};
    make_image(&target->image);
    target->pass =
        (struct pass){target->name, {{&target->image, .load = VK_ATTACHMENT_LOAD_OP_CLEAR}}};
    if (!target->fragment)
        target->pass.attachments->clear.depthStencil = (VkClearDepthStencilValue){1, 7};
    make_pass(&target->pass);
    target->pipeline = (struct pipeline){target->name,
                                         "rect.vert",
                                         target->fragment,
                                         NULL,
                                         &no_bindings,
                                         &target->pass,
                                         .writes_depth = aspects & VK_IMAGE_ASPECT_DEPTH_BIT,
                                         .writes_stencil = aspects & VK_IMAGE_ASPECT_STENCIL_BIT};
    make_pipeline(&target->pipeline);
}

static void record(uint32_t frame)
{
    const struct rect rects[] = {{0, 0, 0.61F, 0.83F, {1, 0.6F, 0.2F, 1}, 0.5F},
                                 {0.31F, 0.27F, 1, 1, {0.1F, 0.3F, 0.9F, 0.7F}, 0.25F}};
    for (struct target *target = targets; target < targets + COUNT(targets); target++) {
        if (is_cut_off())
            break;
        begin_label(target->name);
        begin_pass(&target->pass);
        use_pipeline(&target->pipeline);
        for (size_t i = 0; i < COUNT(rects); i++) {
            if (target->pipeline.writes_stencil)
                vkCmdSetStencilReference(cmd, VK_STENCIL_FACE_FRONT_AND_BACK, frame + 100 * i);
            draw_rect(&no_bindings, rects[i]);
        }
        end_pass();
        end_label();
    }
}

static void report(uint32_t frame)
{
    printf("frame %u: %zu formats\n", frame, COUNT(targets));
}

int main(int argc, char **argv)
{
    read_options(argc, argv, 45, 37);
    open_device((struct needs){0});
    no_bindings = make_bindings(NULL, NULL, 0);
    for (size_t i = 0; i < COUNT(targets); i++)
        make_target(&targets[i]);
    run_frames(record, report);
    close_device();
}
