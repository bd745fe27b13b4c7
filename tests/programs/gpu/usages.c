// Creates an image of each format, tiling, sample count and least usage that the driver supports,
// and fails if one cannot be made or its memory requirements are not the foretold ones. Then it
// draws one frame, to a transient attachment.
#include "kit/examples.h"

static bool is_supported(const VkImageCreateInfo *info)
{
    VkImageFormatProperties most;
    return vkGetPhysicalDeviceImageFormatProperties(physical_device, info->format, info->imageType,
                                                    info->tiling, info->usage, 0,
                                                    &most) == VK_SUCCESS &&
           most.sampleCounts & info->samples;
}

static void try_image(const VkImageCreateInfo *info)
{
    VkMemoryRequirements2 foretold = {TYPE(MEMORY_REQUIREMENTS_2)};
    VkDeviceImageMemoryRequirements question = {TYPE(DEVICE_IMAGE_MEMORY_REQUIREMENTS),
                                                .pCreateInfo = info};
    vkGetDeviceImageMemoryRequirements(device, &question, &foretold);
    VkImage image;
    CHECK(vkCreateImage(device, info, NULL, &image));
    VkMemoryRequirements real, told = foretold.memoryRequirements;
    vkGetImageMemoryRequirements(device, image, &real);
    vkDestroyImage(device, image, NULL);
    if (real.size != told.size || real.alignment != told.alignment ||
        real.memoryTypeBits != told.memoryTypeBits)
        die("format %d with usage %#x was not foretold rightly", info->format, info->usage);
}

static void try_all_images(void)
{
    const VkImageUsageFlags color = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    const VkImageUsageFlags depth = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    const VkImageUsageFlags transient = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
    const VkImageUsageFlags usages[] = {color,
                                        depth,
                                        color | transient,
                                        depth | transient,
                                        VK_IMAGE_USAGE_SAMPLED_BIT,
                                        VK_IMAGE_USAGE_STORAGE_BIT,
                                        VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                                        VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D,
                              .extent = {24, 24, 1}, .mipLevels = 1, .arrayLayers = 1};
    int made = 0;
    for (info.format = 1; info.format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK; info.format++)
        for (info.tiling = 0; info.tiling <= VK_IMAGE_TILING_LINEAR; info.tiling++)
            for (info.samples = 1; info.samples <= VK_SAMPLE_COUNT_64_BIT; info.samples *= 2)
                for (size_t i = 0; i < COUNT(usages); i++) {
                    info.usage = usages[i];
                    if (is_supported(&info)) {
                        try_image(&info);
                        made++;
                    }
                }
    printf("made %d images\n", made);
}

static struct image scratch = {"Scratch", VK_FORMAT_R16G16_UNORM,
                               VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                   VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT};
static struct pass with_scratch = {
    "With scratch",
    {{&canvas}, {&scratch, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .is_discarded = true}}};
static struct pipeline to_both = {"To both", "rect.vert",   "both.frag",   NULL,
                                  &of_words, &with_scratch, .blend = ADDED};

static void prepare(void)
{
    try_all_images();
    make_image(&scratch);
    make_pass(&with_scratch);
    make_pipeline(&to_both);
}

static void record(void)
{
    begin_pass(&with_scratch);
    use_pipeline(&to_both);
    paint(1, 0.25F);
    paint(0.5F, 0.25F);
    end_pass();
}

EXAMPLES({"all", record, prepare,
          .needs = {.v10.shaderStorageImageMultisample = true, .v13.maintenance4 = true}})
