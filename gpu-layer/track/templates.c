// Descriptor updates by template.
#include "track/descriptors.h"
#include "track/recording.h"

#ifdef VK_VERSION_1_4
#define PUSH_BY_TEMPLATE(calls) KHR_OR_CORE(calls, CmdPushDescriptorSetWithTemplate)
#define PUSH_COMMAND(calls) \
    ((calls).CmdPushDescriptorSetKHR ? &command_PushDescriptorSetKHR : &command_PushDescriptorSet)
#else
#define PUSH_BY_TEMPLATE(calls) (calls).CmdPushDescriptorSetWithTemplateKHR
#define PUSH_COMMAND(calls) &command_PushDescriptorSetKHR
#endif

struct update_template {
    struct object object;
    VkDescriptorUpdateTemplateEntry *entries;
    uint32_t entry_count;
    VkPipelineBindPoint bind_point;
};

static VkResult create_template(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo *info,
                                const VkAllocationCallbacks *allocator,
                                VkDescriptorUpdateTemplate *out)
{
    struct device *device = device_of(handle);
    VkResult result =
        KHR_OR_CORE(device->calls, CreateDescriptorUpdateTemplate)(handle, info, allocator, out);
    if (result == VK_SUCCESS) {
        struct update_template *made =
            ADD(device, DESCRIPTOR_UPDATE_TEMPLATE, *out, struct update_template);
        made->entry_count = info->descriptorUpdateEntryCount;
        made->entries =
            ARENA_COPY(&made->object.arena, info->pDescriptorUpdateEntries, made->entry_count);
        made->bind_point = info->pipelineBindPoint;
    }
    return result;
}

static void destroy_template(VkDevice handle, VkDescriptorUpdateTemplate template,
                             const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    REMOVE(device, DESCRIPTOR_UPDATE_TEMPLATE, template);
    KHR_OR_CORE(device->calls, DestroyDescriptorUpdateTemplate)(handle, template, allocator);
}

static void update_by_template(VkDevice handle, VkDescriptorSet set_handle,
                               VkDescriptorUpdateTemplate template_handle, const void *data)
{
    struct device *device = device_of(handle);
    struct descriptor_set *set = is_recording ? FIND(device, DESCRIPTOR_SET, set_handle) : NULL;
    const struct update_template *template =
        set ? FIND(device, DESCRIPTOR_UPDATE_TEMPLATE, template_handle) : NULL;
    for (uint32_t i = 0; template && i < template->entry_count; i++)
        table_store(&set->table, &template->entries[i], data);
    KHR_OR_CORE(device->calls, UpdateDescriptorSetWithTemplate)
    (handle, set_handle, template_handle, data);
}

static VkWriteDescriptorSet as_write(struct arena *arena,
                                     const VkDescriptorUpdateTemplateEntry *entry, const char *data)
{
    enum descriptor_source source = descriptor_source(entry->descriptorType);
    size_t size = source_size(source);
    void *items = arena_take(arena, size * entry->descriptorCount);
    for (size_t i = 0; i < entry->descriptorCount; i++)
        memcpy((char *)items + i * size, data + entry->offset + i * entry->stride, size);

    // Of what is chained, only acceleration structures can be pushed.
    VkWriteDescriptorSetAccelerationStructureKHR structures = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL,
        entry->descriptorCount, items};
    return (VkWriteDescriptorSet){
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        source == FROM_CHAIN ? ARENA_COPY(arena, &structures, 1) : NULL,
        VK_NULL_HANDLE,
        entry->dstBinding,
        entry->dstArrayElement,
        entry->descriptorCount,
        entry->descriptorType,
        items,
        items,
        items,
    };
}

// Recorded as a plain push, since the template may be gone by the time of the submit.
static void push_by_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate template_handle,
                             VkPipelineLayout layout, uint32_t set, const void *data)
{
    struct recording *recording = recording_of(handle);
    struct device *device = device_of(handle);
    const struct update_template *template =
        recording ? FIND(device, DESCRIPTOR_UPDATE_TEMPLATE, template_handle) : NULL;
    if (template) {
        struct arena *arena = &recording->object.arena;
        VkWriteDescriptorSet *writes = arena_take(arena, template->entry_count * sizeof *writes);
        for (uint32_t i = 0; i < template->entry_count; i++)
            writes[i] = as_write(arena, &template->entries[i], data);
        struct PushDescriptorSet push = {template->bind_point, layout, set, template->entry_count,
                                         writes};
        recording_append(recording, PUSH_COMMAND(device->calls), &push);
    }
    PUSH_BY_TEMPLATE(device->calls)(handle, template_handle, layout, set, data);
}

const struct hook template_hooks[] = {
    HOOK_WITH_KHR(CreateDescriptorUpdateTemplate, create_template),
    HOOK_WITH_KHR(DestroyDescriptorUpdateTemplate, destroy_template),
    HOOK_WITH_KHR(UpdateDescriptorSetWithTemplate, update_by_template),
    HOOK(CmdPushDescriptorSetWithTemplateKHR, push_by_template),
#ifdef VK_VERSION_1_4
    HOOK(CmdPushDescriptorSetWithTemplate, push_by_template),
#endif
    {0},
};
