// Machine code and its statistics, for pipelines that were created to keep them.
#include "mock.h"

static struct pipeline {
    VkPipeline handle;
    VkPipelineCreateFlags flags;
    bool is_compute;
} pipelines[256];
static size_t pipeline_count;

static void remember(struct pipeline pipeline)
{
    const VkPipelineCreateFlags capturing =
        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
        VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    RULE(has_executables || !(pipeline.flags & capturing));
    if (RULE(pipeline_count < COUNT(pipelines)))
        pipelines[pipeline_count++] = pipeline;
}

static struct pipeline find_pipeline(VkPipeline handle)
{
    RULE(has_executables);
    size_t newest = pipeline_count;
    while (newest && pipelines[newest - 1].handle != handle)
        newest--;
    return RULE(newest) ? pipelines[newest - 1] : (struct pipeline){0};
}

static VkResult create_graphics(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos,
                                const VkAllocationCallbacks *allocator, VkPipeline *made)
{
    VkResult result = NEXT(CreateGraphicsPipelines)(device, cache, count, infos, allocator, made);
    for (uint32_t i = 0; i < count; i++)
        remember((struct pipeline){made[i], infos[i].flags, false});
    return result;
}

static VkResult create_compute(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos,
                               const VkAllocationCallbacks *allocator, VkPipeline *made)
{
    VkResult result = NEXT(CreateComputePipelines)(device, cache, count, infos, allocator, made);
    for (uint32_t i = 0; i < count; i++)
        remember((struct pipeline){made[i], infos[i].flags, true});
    return result;
}

static const char *unit_of(struct pipeline pipeline, uint32_t index)
{
    RULE(index < 2U - pipeline.is_compute);
    return pipeline.is_compute ? "compute" : index ? "fragment" : "vertex";
}

static VkResult list_executables(VkDevice device, const VkPipelineInfoKHR *info, uint32_t *count,
                                 VkPipelineExecutablePropertiesKHR *list)
{
    RULE(device == the_device && info->sType == VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR);
    struct pipeline pipeline = find_pipeline(info->pipeline);
    VkResult result = settle_count(count, list, 2 - pipeline.is_compute);
    for (uint32_t i = 0; list && i < *count; i++) {
        RULE(list[i].sType == VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR);
        list[i].stages = pipeline.is_compute ? VK_SHADER_STAGE_COMPUTE_BIT
                         : i                 ? VK_SHADER_STAGE_FRAGMENT_BIT
                                             : VK_SHADER_STAGE_VERTEX_BIT;
        snprintf(list[i].name, sizeof list[i].name, "Mock %s unit", unit_of(pipeline, i));
        strcpy(list[i].description, "A part of a pipeline");
        list[i].subgroupSize = 32;
    }
    return result;
}

static VkResult list_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *info,
                                uint32_t *count, VkPipelineExecutableStatisticKHR *list)
{
    RULE(device == the_device && info->sType == VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR);
    RULE(find_pipeline(info->pipeline).flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    VkResult result = settle_count(count, list, 1);
    if (list && *count) {
        RULE(list->sType == VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR);
        strcpy(list->name, "Mock registers");
        strcpy(list->description, "How many it uses");
        list->format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
        list->value.u64 = 4711;
    }
    return result;
}

// The first is text, and the second is not, and has no NUL.
static VkResult list_code(VkDevice device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                          VkPipelineExecutableInternalRepresentationKHR *list)
{
    RULE(device == the_device && info->sType == VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR);
    struct pipeline pipeline = find_pipeline(info->pipeline);
    RULE(pipeline.flags & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR);
    char text[64];
    snprintf(text, sizeof text, "mock_load r0, %s\nmock_end\n",
             unit_of(pipeline, info->executableIndex));
    VkResult result = settle_count(count, list, 2);
    for (uint32_t i = 0; list && i < *count; i++) {
        VkPipelineExecutableInternalRepresentationKHR *code = &list[i];
        RULE(code->sType == VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR);
        strcpy(code->name, i ? "Mock binary" : "Mock assembly");
        strcpy(code->description, "What the mock runs");
        code->isText = i == 0;
        size_t size = code->isText ? strlen(text) + 1 : 4;
        if (code->pData && code->dataSize < size)
            result = VK_INCOMPLETE;
        else
            code->dataSize = size;
        if (code->pData)
            memcpy(code->pData, code->isText ? text : "\xff\xfe\xfd\xfc", code->dataSize);
    }
    return result;
}

const struct hook executable_hooks[] = {
    HOOK(CreateGraphicsPipelines, create_graphics),
    HOOK(CreateComputePipelines, create_compute),
    HOOK(GetPipelineExecutablePropertiesKHR, list_executables),
    HOOK(GetPipelineExecutableStatisticsKHR, list_statistics),
    HOOK(GetPipelineExecutableInternalRepresentationsKHR, list_code),
    {0}};
