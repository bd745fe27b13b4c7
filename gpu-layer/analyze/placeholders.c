#include "analyze/placeholders.h"

// clang-format off
static const uint32_t empty_shaders[] = {
    0x07230203, 0x10000, 0, 7, 0,
    0x20011, 1,                                  // OpCapability Shader
    0x3000e, 0, 1,                               // OpMemoryModel Logical GLSL450
    0x4000f, 0, 1, 'v',                          // OpEntryPoint Vertex %1 "v"
    0x4000f, 5, 2, 'c',                          // OpEntryPoint GLCompute %2 "c"
    0x60010, 2, 17, 1, 1, 1,                     // OpExecutionMode %2 LocalSize 1 1 1
    0x20013, 3,                                  // %3 = OpTypeVoid
    0x30021, 4, 3,                               // %4 = OpTypeFunction %3
    0x50036, 3, 1, 0, 4, 0x200f8, 5, 0x100fd, 0x10038, // %1 only returns
    0x50036, 3, 2, 0, 4, 0x200f8, 6, 0x100fd, 0x10038, // and so does %2
};
// clang-format on

#define MAKE(TYPE, Name, ...) \
    CREATE(replay, TYPE, Name, (&(Vk##Name##CreateInfo){INFO(TYPE), __VA_ARGS__}))
#define INFO(TYPE) VK_STRUCTURE_TYPE_##TYPE##_CREATE_INFO

static void make_placeholders(struct replay_context *replay)
{
    const struct device_calls *calls = &replay->device->calls;
    VkDevice device = replay->device->handle;
    VkShaderModule module =
        MAKE(SHADER_MODULE, ShaderModule, .codeSize = sizeof empty_shaders, empty_shaders);
    VkPipelineLayout layout = MAKE(PIPELINE_LAYOUT, PipelineLayout, NULL);
    VkRenderPass pass =
        MAKE(RENDER_PASS, RenderPass, .subpassCount = 1, &(VkSubpassDescription){0});
    if (!module || !layout || !pass)
        return;

    VkPipelineShaderStageCreateInfo vertex = {INFO(PIPELINE_SHADER_STAGE),
                                              .stage = VK_SHADER_STAGE_VERTEX_BIT, module, "v"};
    VkPipelineVertexInputStateCreateInfo input = {INFO(PIPELINE_VERTEX_INPUT_STATE)};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        INFO(PIPELINE_INPUT_ASSEMBLY_STATE), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineRasterizationStateCreateInfo raster = {
        INFO(PIPELINE_RASTERIZATION_STATE), .rasterizerDiscardEnable = true, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {INFO(PIPELINE_MULTISAMPLE_STATE),
                                                    .rasterizationSamples = 1};
    VkGraphicsPipelineCreateInfo graphics = {
        INFO(GRAPHICS_PIPELINE),        .stageCount = 1, &vertex,          &input, &assembly,
        .pRasterizationState = &raster, &samples,        .layout = layout, pass};
    VkComputePipelineCreateInfo compute = {
        INFO(COMPUTE_PIPELINE),
        .stage = {vertex.sType, .stage = VK_SHADER_STAGE_COMPUTE_BIT, module, "c"}, layout};

    VkPipeline *made = &replay->placeholders[VK_PIPELINE_BIND_POINT_GRAPHICS];
    replay_context_own(
        replay, calls->CreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &graphics, NULL, made),
        VK_OBJECT_TYPE_PIPELINE, made);
    made = &replay->placeholders[VK_PIPELINE_BIND_POINT_COMPUTE];
    replay_context_own(
        replay, calls->CreateComputePipelines(device, VK_NULL_HANDLE, 1, &compute, NULL, made),
        VK_OBJECT_TYPE_PIPELINE, made);
}

void placeholders_bind(struct replay_context *replay, VkCommandBuffer commands)
{
    if (!commands || !starts_with(replay->device->driver, "llvmpipe"))
        return;
    if (!replay->placeholders[0])
        make_placeholders(replay);
    for (VkPipelineBindPoint point = 0; point < COUNT_OF(replay->placeholders); point++)
        if (replay->placeholders[point])
            replay->device->calls.CmdBindPipeline(commands, point, replay->placeholders[point]);
}
