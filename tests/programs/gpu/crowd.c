// Many small draws (--draws 2000) to colour, depth and stencil, recorded anew for each frame.
#include "kit/examples.h"

static struct image color = {"Colour", VK_FORMAT_R8G8B8A8_UNORM,
                             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
static struct image depth = {"Depth", VK_FORMAT_D32_SFLOAT_S8_UINT,
                             VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
static struct pass pass = {
    "Crowd",
    {{&color, .load = VK_ATTACHMENT_LOAD_OP_CLEAR},
     {&depth, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .clear.depthStencil = {1}}}};
static struct bindings of_factor;
static struct pipeline pipelines[2];

static float next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return (float)(*state >> 8) / (1 << 24);
}

static void record(uint32_t frame)
{
    uint32_t state = frame, draws = option_number("--draws", 2000);
    begin_pass(&pass);
    for (uint32_t i = 0; i < draws; i++) {
        if (i % 10 == 0)
            use_pipeline(&pipelines[i / 10 % 2]);
        vkCmdSetStencilReference(cmd, VK_STENCIL_FACE_FRONT_AND_BACK, 1 + i % 255);
        float x = next_random(&state), y = next_random(&state), z = next_random(&state);
        float across = 32.F / (float)width, down = 32.F / (float)height;
        draw_rect(&of_factor, (struct rect){x, y, x + across, y + down, {x, y, z, 0.8F}, z});
    }
    end_pass();
}

static void report(uint32_t frame)
{
    printf("frame %u\n", frame);
}

int main(int argc, char **argv)
{
    read_options(argc, argv, 1920, 1080);
    open_device((struct needs){0});
    make_image(&color);
    make_image(&depth);
    make_pass(&pass);
    struct buffer factor =
        make_buffer("Factor", VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, &(float){1}, sizeof(float));
    of_factor = make_bindings("Factor set",
                              &(struct binding){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, &factor}, 1);
    for (int i = 0; i < 2; i++) {
        pipelines[i] = (struct pipeline){i ? "Glass" : "Solid",
                                         "rect.vert",
                                         "scaled.frag",
                                         NULL,
                                         &of_factor,
                                         &pass,
                                         .writes_depth = true,
                                         .writes_stencil = true,
                                         .blend = i ? OVER : OPAQUE};
        make_pipeline(&pipelines[i]);
    }
    run_frames(record, report);
    close_device();
}
