#include "examples.h"

struct image canvas = {"Canvas", VK_FORMAT_R32_SFLOAT};
struct pass onto_canvas = {"Onto the canvas", {{&canvas}}};
struct buffer words;
struct bindings of_words;
struct pipeline adding = {"Adding",  "rect.vert",  "flat.frag",   NULL,
                          &of_words, &onto_canvas, .blend = ADDED};

static struct pipeline counting = {"Counting", .compute = "count.comp", &of_words};
static struct buffer texels;
static const struct example *example;

void draw_rect(const struct bindings *bindings, struct rect rect)
{
    push(bindings, &rect, sizeof rect);
    if (may_draw())
        vkCmdDraw(cmd, 6, 1, 0, 0);
}

void paint(float right, float amount)
{
    draw_rect(&of_words, (struct rect){0, 0, right, 1, {amount}});
}

void paint_twice(void)
{
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    paint(0.5F, 0.25F);
    end_pass();
}

void count_one(void)
{
    barrier();
    use_pipeline(&counting);
    vkCmdDispatch(cmd, 1, 1, 1);
    barrier();
}

// Copies every level and layer between the canvas and `texels`.
static void copy_canvas(VkImageLayout layout)
{
    use_as(&canvas, layout);
    VkBufferImageCopy regions[4];
    VkDeviceSize offset = 0;
    for (uint32_t i = 0; i < canvas.levels; i++) {
        VkExtent3D extent = {width >> i, height >> i, 1};
        regions[i] = (VkBufferImageCopy){
            offset, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, i, 0, canvas.layers},
            .imageExtent = extent};
        offset += sizeof(float) * extent.width * extent.height * canvas.layers;
    }
    if (layout == VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL)
        vkCmdCopyBufferToImage(cmd, texels.handle, canvas.handle, layout, canvas.levels, regions);
    else
        vkCmdCopyImageToBuffer(cmd, canvas.handle, layout, texels.handle, canvas.levels, regions);
}

static void record(uint32_t frame)
{
    if (frame == 1 || has_option("--cuts"))
        copy_canvas(VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    if (frame > 1)
        example->record();
    copy_canvas(VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
}

static void report(uint32_t frame)
{
    printf("frame %u: corner %g, count %u, canvas %016lx, words %016lx\n", frame,
           *(float *)texels.bytes, *(uint32_t *)words.bytes, hash_of(&texels), hash_of(&words));
    if (frame > 1 && example->report)
        example->report();
}

static void make_canvas(void)
{
    const VkBufferUsageFlags copied =
        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    canvas.levels = example->levels;
    canvas.layers = example->layers;
    canvas.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                   VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    make_image(&canvas);
    texels =
        make_buffer("Texels", copied, NULL, 2 * sizeof(float) * width * height * canvas.layers);
    words = make_buffer(
        "Words", copied | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT,
        NULL, 256);
    carries_over(&texels);
    carries_over(&words);
    of_words =
        make_bindings("Words set", &(struct binding){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, &words}, 1);
    make_pass(&onto_canvas);
    make_pipeline(&adding);
    make_pipeline(&counting);
}

int run_example(int argc, char **argv, const struct example *examples, size_t count)
{
    read_options(argc, argv, 64, 64);
    for (size_t i = 0; i < count; i++)
        if (has_option(examples[i].name))
            example = &examples[i];
    if (!example)
        die("name an example, such as %s", examples->name);
    open_device(example->needs);
    make_canvas();
    if (example->prepare)
        example->prepare();
    run_frames(record, report);
    close_device();
    return 0;
}
