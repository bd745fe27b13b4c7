// Passes that are hard to split, and labels that do not nest in them. See kit/examples.h.
#include "kit/examples.h"

#include <pthread.h>
#include <unistd.h>

static struct pass pass = {"Pass", {{&canvas}}};
static struct pipeline pipeline = {"Pipeline", "rect.vert", "flat.frag",   NULL,
                                   &of_words,  &pass,       .blend = ADDED};

static void make_both(void)
{
    make_pass(&pass);
    make_pipeline(&pipeline);
}

// State is set once, so it has to outlast each split.
static void paint_in_pass(void)
{
    begin_pass(&pass);
    use_pipeline(&pipeline);
    paint(1, 0.25F);
    paint(0.5F, 0.25F);
    if (may_draw())
        vkCmdDraw(cmd, 3, 1, 0, 0);
    end_pass();
}

static void prepare_views(void)
{
    pass.views = 2;
    pipeline.fragment = "views.frag";
    make_both();
}

static void prepare_level(void)
{
    pass.attachments[0].level = 1;
    pass.attachments[0].layer = 2;
    make_both();
}

static void prepare_area(void)
{
    pass.attachments[0].load = VK_ATTACHMENT_LOAD_OP_CLEAR;
    pass.attachments[0].clear.color.float32[0] = 8;
    pass.area = (VkRect2D){{8, 16}, {40, 24}};
    make_both();
}

static void clear_a_part(void)
{
    paint_twice();
    paint_in_pass();
}

static void clear_between_draws(void)
{
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    VkClearAttachment to = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{4}}}};
    if (!is_cut_off())
        vkCmdClearAttachments(cmd, 1, &to, 1, &(VkClearRect){{{16, 16}, {32, 8}}, 0, 1});
    paint(0.5F, 0.25F);
    end_pass();
}

static void paint_with_breaks(void)
{
    begin_pass(&onto_canvas);
    for (int i = 1; i <= 3; i++) {
        use_pipeline(&adding);
        paint(1.F / (float)i, 0.25F);
        break_pass();
    }
    end_pass();
}

static void set_state_before_pass(void)
{
    use_pipeline(&adding);
    push(&of_words, &(struct rect){0, 0, 0.75F, 1, {0.5F}}, sizeof(struct rect));
    for (int i = 0; i < 2; i++) {
        begin_pass(&onto_canvas);
        for (int j = 0; j < 2; j++)
            if (may_draw())
                vkCmdDraw(cmd, 6 - 3 * j, 1, 0, 0);
        end_pass();
    }
}

// --- A subpass that draws onto what the one before resolved, which a split would resolve again

static struct image samples = {"Samples", VK_FORMAT_R32_SFLOAT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                               .samples = 4};
static struct pipeline second;

static void prepare_resolving(void)
{
    make_image(&samples);
    // The kit's pipelines and framebuffer need only this description of it.
    pass = (struct pass){"Resolving",
                         {{&samples}, {&canvas}},
                         {{.targets = 1}, {.targets = 2}},
                         .extent = {width, height},
                         .attachment_count = 2,
                         .subpass_count = 2};
    const VkImageLayout drawn = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    const VkAttachmentDescription attachments[] = {
        {0, samples.format, 4, VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = drawn},
        {0, canvas.format, 1, VK_ATTACHMENT_LOAD_OP_DONT_CARE, .finalLayout = drawn}};
    const VkAttachmentReference to[] = {{0, drawn}, {1, drawn}};
    const VkSubpassDescription subpasses[] = {{.colorAttachmentCount = 1, &to[0], &to[1]},
                                              {.colorAttachmentCount = 1, &to[1]}};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAccessFlags access =
        VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    pass.handle =
        CREATE(RenderPass, TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = 2, attachments, 2,
               subpasses, 1, &(VkSubpassDependency){0, 1, stage, stage, access, access});
    pass.framebuffer = CREATE(Framebuffer, TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = pass.handle,
                              2, (VkImageView[]){samples.view, canvas.view}, width, height, 1);
    second = pipeline;
    second.subpass = 1;
    make_pipeline(&pipeline);
    make_pipeline(&second);
}

static void draw_onto_resolved(void)
{
    begin_pass(&pass);
    use_pipeline(&pipeline);
    paint(1, 0.25F);
    next_subpass();
    use_pipeline(&second);
    paint(0.5F, 1);
    paint(0.25F, 2);
    end_pass();
}

// --- Labels. Mesa 22 crashes if one begins after one from another command buffer has ended.

static void straddle_passes(void)
{
    begin_label("Into");
    count_one();
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    end_label();
    begin_label("Across");
    paint(0.5F, 0.25F);
    end_pass();
    begin_pass(&onto_canvas);
    paint(0.25F, 0.25F);
    end_label();
    paint(0.125F, 0.25F);
    end_pass();
}

static void straddle(void (*next)(void))
{
    begin_label("Across");
    paint_twice();
    next();
    paint_twice();
    end_label();
    count_one();
}

static void straddle_command_buffers(void)
{
    straddle(next_command_buffer);
}

static void straddle_submits(void)
{
    straddle(next_submit);
}

static void label_the_queue(void)
{
    VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "On the queue"};
    FUNCTION(vkQueueBeginDebugUtilsLabelEXT)(queue, &label);
    paint_twice();
    next_submit();
    FUNCTION(vkQueueEndDebugUtilsLabelEXT)(queue);
}

// --- Recording on several threads, which write their ids to the file `threads`

static struct worker {
    VkCommandBuffer commands;
    pid_t id;
} workers[4];
static pthread_barrier_t together;

static void prepare_workers(void)
{
    pthread_barrier_init(&together, NULL, COUNT(workers));
    for (size_t i = 0; i < COUNT(workers); i++)
        workers[i].commands = allocate_commands(make_pool(), VK_COMMAND_BUFFER_LEVEL_SECONDARY);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->id = gettid();
    pthread_barrier_wait(&together);
    begin_secondary(worker->commands, &onto_canvas, 0, 0);
    for (int i = 0; i < 200; i++)
        use_pipeline(&adding);
    paint(1, 0.25F);
    CHECK(vkEndCommandBuffer(cmd));
    return NULL;
}

static void record_on_threads(void)
{
    pthread_t threads[COUNT(workers)];
    for (size_t i = 0; i < COUNT(workers); i++)
        pthread_create(&threads[i], NULL, work, &workers[i]);
    begin_pass_of_secondaries(&onto_canvas);
    FILE *ids = fopen("threads", "w");
    for (size_t i = 0; i < COUNT(workers); i++) {
        pthread_join(threads[i], NULL);
        vkCmdExecuteCommands(cmd, 1, &workers[i].commands);
        fprintf(ids, "%d\n", workers[i].id);
    }
    fclose(ids);
    end_pass();
}

EXAMPLES({"plain", paint_twice},
         {"multiview", paint_in_pass, prepare_views, .needs.v11.multiview = true, .layers = 2},
         {"level-and-layer", paint_in_pass, prepare_level, .levels = 3, .layers = 4},
         {"area", clear_a_part, prepare_area}, {"clears", clear_between_draws},
         {"breaks", paint_with_breaks}, {"early-state", set_state_before_pass},
         {"onto-resolved", draw_onto_resolved, prepare_resolving},
         {"label-across-passes", straddle_passes},
         {"label-across-buffers", straddle_command_buffers},
         {"label-across-submits", straddle_submits}, {"label-on-queue", label_the_queue},
         {"threads", record_on_threads, prepare_workers}, )
