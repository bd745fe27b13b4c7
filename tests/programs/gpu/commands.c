// Commands that are hard to copy, or to run a second time. See kit/examples.h.
#include "kit/examples.h"

#include <stddef.h>

// --- The program's own queries

static VkQueryPool occlusion, statistics, timestamps;

static void make_queries(void)
{
    occlusion = CREATE(QueryPool, TYPE(QUERY_POOL_CREATE_INFO),
                       .queryType = VK_QUERY_TYPE_OCCLUSION, .queryCount = 1);
    statistics = CREATE(QueryPool, TYPE(QUERY_POOL_CREATE_INFO),
                        .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 1,
                        VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT);
    timestamps = CREATE(QueryPool, TYPE(QUERY_POOL_CREATE_INFO),
                        .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1);
}

static void query_draws(void)
{
    const VkQueryPool pools[] = {occlusion, statistics, timestamps};
    for (size_t i = 0; i < COUNT(pools); i++)
        if (has_option("--host-reset"))
            vkResetQueryPool(device, pools[i], 0, 1);
        else
            vkCmdResetQueryPool(cmd, pools[i], 0, 1);
    vkCmdBeginQuery(cmd, statistics, 0, 0);
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(0.25F, 0.25F);
    vkCmdBeginQuery(cmd, occlusion, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    paint(1, 0.25F);
    vkCmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 0);
    paint(0.5F, 0.25F);
    vkCmdEndQuery(cmd, occlusion, 0);
    end_pass();
    vkCmdEndQuery(cmd, statistics, 0);
    if (has_option("--copied"))
        vkCmdCopyQueryPoolResults(cmd, occlusion, 0, 1, words.handle, 0, 4,
                                  VK_QUERY_RESULT_WAIT_BIT);
}

static uint32_t result_of(VkQueryPool pool)
{
    uint32_t result;
    CHECK(vkGetQueryPoolResults(device, pool, 0, 1, sizeof result, &result, sizeof result,
                                VK_QUERY_RESULT_WAIT_BIT));
    return result;
}

static void report_queries(void)
{
    result_of(timestamps);
    printf("%u samples, %u vertices\n", result_of(occlusion), result_of(statistics));
}

// --- Events

static VkEvent event;

static void make_event(void)
{
    event = CREATE(Event, TYPE(EVENT_CREATE_INFO));
}

static void wait_for_event(VkPipelineStageFlags from)
{
    vkCmdWaitEvents(cmd, 1, &event, from, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0,
                    NULL);
}

static void set_and_wait(void)
{
    CHECK(vkResetEvent(device, event));
    count_one();
    vkCmdSetEvent(cmd, event, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    paint_twice();
    wait_for_event(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    count_one();
}

// A second run would wait for ever, as the first resets the event.
static void wait_and_reset(void)
{
    CHECK(vkSetEvent(device, event));
    wait_for_event(VK_PIPELINE_STAGE_HOST_BIT);
    paint_twice();
    barrier();
    vkCmdResetEvent(cmd, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

static void set_after_submit(void) // two submits
{
    CHECK(vkResetEvent(device, event));
    wait_for_event(VK_PIPELINE_STAGE_HOST_BIT);
    paint_twice();
    next_submit();
    CHECK(vkSetEvent(device, event));
}

static void report_event(void)
{
    printf("the event is %s\n", vkGetEventStatus(device, event) == VK_EVENT_SET ? "set" : "reset");
}

// --- Descriptors. Each draw multiplies its colour by a float that they lead to.

enum {
    FACTOR_STRIDE = 256
};
static struct buffer factors;
static struct bindings of_factor;
static struct pipeline scaling = {"Scaling",  "rect.vert",  "scaled.frag", NULL,
                                  &of_factor, &onto_canvas, .blend = ADDED};

static void make_factors(void)
{
    const float values[3][FACTOR_STRIDE / sizeof(float)] = {{2}, {16}, {128}};
    factors = make_buffer("Factors", VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, values, sizeof values);
    factors.size = sizeof(float); // for a descriptor's range
}

static void paint_with_each_factor(void (*choose)(uint32_t offset))
{
    begin_pass(&onto_canvas);
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, scaling.handle);
    for (uint32_t i = 0; i < 3; i++) {
        choose(i * FACTOR_STRIDE);
        draw_rect(&of_factor, (struct rect){0, 0, 1, 1, {1}});
        draw_rect(&of_factor, (struct rect){0, 0, 0.5F, 1, {1}});
    }
    end_pass();
}

static void prepare_offsets(void)
{
    make_factors();
    of_factor = make_bindings(
        "Factor set", &(struct binding){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, &factors}, 1);
    make_pipeline(&scaling);
}

static void bind_at(uint32_t offset)
{
    vkCmdBindDescriptorSets(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, of_factor.layout, 0, 1,
                            &of_factor.set, 1, &offset);
}

static void paint_with_offsets(void)
{
    paint_with_each_factor(bind_at);
}

static void destroy_layout_once_recorded(void) // two submits
{
    VkPipelineLayout lasting = of_factor.layout;
    of_factor.layout = make_layout(of_factor.set_layout);
    paint_with_each_factor(bind_at);
    next_command_buffer();
    vkDestroyPipelineLayout(device, of_factor.layout, NULL);
    of_factor.layout = lasting;
    next_submit();
}

static void prepare_pushing(void)
{
    make_factors();
    of_factor = make_pushed_bindings((VkDescriptorSetLayoutBinding){
        0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL});
    make_pipeline(&scaling);
}

static void push_at(uint32_t offset)
{
    static VkDescriptorBufferInfo buffer; // the next call overwrites it
    buffer = (VkDescriptorBufferInfo){factors.handle, offset, factors.size};
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 1,
                                  VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .pBufferInfo = &buffer};
    FUNCTION(vkCmdPushDescriptorSetKHR)
    (cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, of_factor.layout, 0, 1, &write);
}

static void paint_with_pushes(void)
{
    paint_with_each_factor(push_at);
}

static VkDescriptorUpdateTemplate template;
struct templated {
    char other[40];
    VkDescriptorBufferInfo buffer;
};

static void push_template_at(uint32_t offset)
{
    static struct templated data;
    data.buffer = (VkDescriptorBufferInfo){factors.handle, offset, factors.size};
    FUNCTION(vkCmdPushDescriptorSetWithTemplateKHR)(cmd, template, of_factor.layout, 0, &data);
}

static void paint_with_template(void)
{
    VkDescriptorUpdateTemplateEntry entry = {0, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                             offsetof(struct templated, buffer)};
    template = CREATE(DescriptorUpdateTemplate, TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO),
                      .descriptorUpdateEntryCount = 1, &entry,
                      VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
                      .pipelineLayout = of_factor.layout);
    paint_with_each_factor(push_template_at);
}

// --- Draws

static void draw_many_at_once(void)
{
    const struct {
        VkMultiDrawInfoEXT draw;
        uint32_t other[3];
    } list[] = {{{0, 6}, {9, 9, 9}}, {{3, 3}, {9, 9, 9}}};
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(1, 0.25F);
    if (may_draw())
        FUNCTION(vkCmdDrawMultiEXT)(cmd, COUNT(list), &list->draw, 1, 0, sizeof *list);
    end_pass();
}

// The count is the number of instances.
static void draw_as_counted(void)
{
    count_one();
    vkCmdUpdateBuffer(cmd, words.handle, 16, 4, &(uint32_t){6});
    vkCmdCopyBuffer(cmd, words.handle, words.handle, 1, &(VkBufferCopy){0, 20, 4});
    barrier();
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(0.5F, 0.25F);
    if (may_draw())
        vkCmdDrawIndirect(cmd, words.handle, 16, 1, 0);
    end_pass();
}

static struct buffer conditions;

static void make_conditions(void)
{
    conditions = make_buffer("Conditions", VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT,
                             (uint32_t[]){0, 1}, 2 * sizeof(uint32_t));
}

static void begin_condition(VkDeviceSize which)
{
    VkConditionalRenderingBeginInfoEXT info = {TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT),
                                               .buffer = conditions.handle, 4 * which};
    FUNCTION(vkCmdBeginConditionalRenderingEXT)(cmd, &info);
}

static void draw_on_conditions(void)
{
    for (int holds = 0; holds < 2; holds++) {
        begin_condition(holds);
        paint_twice();
        count_one();
        FUNCTION(vkCmdEndConditionalRenderingEXT)(cmd);
    }
    begin_pass(&onto_canvas);
    for (int holds = 0; holds < 2; holds++) {
        begin_condition(holds);
        paint(0.75F, 1);
        paint(0.25F, 2);
        FUNCTION(vkCmdEndConditionalRenderingEXT)(cmd);
    }
    paint(0.125F, 4);
    end_pass();
}

static struct buffer captured;

static void prepare_capturing(void)
{
    captured = make_buffer("Captured",
                           VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
                               VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT,
                           NULL, 4096);
    carries_over(&captured);
    adding.vertex = "captured.vert";
    make_pipeline(&adding);
}

// Each frame appends to the last one's vertices, by way of the counter at the start.
static void capture_vertices(void)
{
    const VkDeviceSize counter = 0, start = 16;
    begin_pass(&onto_canvas);
    use_pipeline(&adding);
    paint(0.75F, 1);
    FUNCTION(vkCmdBindTransformFeedbackBuffersEXT)(cmd, 0, 1, &captured.handle, &start, NULL);
    FUNCTION(vkCmdBeginTransformFeedbackEXT)(cmd, 0, 1, &captured.handle, &counter);
    paint(1, 0.25F);
    paint(0.5F, 0.25F);
    FUNCTION(vkCmdEndTransformFeedbackEXT)(cmd, 0, 1, &captured.handle, &counter);
    paint(0.25F, 2);
    end_pass();
}

static void report_captured(void)
{
    printf("captured %u bytes, %016lx\n", *(uint32_t *)captured.bytes, hash_of(&captured));
}

static VkPhysicalDeviceMultiDrawFeaturesEXT multi_draw = {
    TYPE(PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT), .multiDraw = true};
static VkPhysicalDeviceConditionalRenderingFeaturesEXT conditional = {
    TYPE(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), .conditionalRendering = true};
static VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback = {
    TYPE(PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT), .transformFeedback = true};

EXAMPLES({"queries",
          query_draws,
          make_queries,
          report_queries,
          {.v10 = {.occlusionQueryPrecise = true, .pipelineStatisticsQuery = true},
           .v12.hostQueryReset = true}},
         {"event", set_and_wait, make_event, report_event},
         {"event-reset", wait_and_reset, make_event, report_event},
         {"event-from-host", set_after_submit, make_event, report_event},
         {"offsets", paint_with_offsets, prepare_offsets},
         {"destroyed-layout", destroy_layout_once_recorded, prepare_offsets},
         {"pushed", paint_with_pushes, prepare_pushing,
          .needs = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}},
         {"template", paint_with_template, prepare_pushing,
          .needs = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}},
         {"multi-draw", draw_many_at_once,
          .needs = {VK_EXT_MULTI_DRAW_EXTENSION_NAME, &multi_draw}},
         {"indirect", draw_as_counted},
         {"conditions", draw_on_conditions, make_conditions,
          .needs = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME, &conditional}},
         {"feedback",
          capture_vertices,
          prepare_capturing,
          report_captured,
          {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME, &feedback}}, )
