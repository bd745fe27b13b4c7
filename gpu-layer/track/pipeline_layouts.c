// A program may destroy a pipeline layout once it has recorded its commands, but playing those
// again needs it. So it is only retired, until no buffer is left that was recorded in its lifetime.
#include "track/descriptors.h"
#include "track/recording.h"

enum {
    FEWEST_BETWEEN_SWEEPS = 64
};

struct retired_layout {
    VkPipelineLayout handle;
    uint64_t created_ns, retired_ns;
    VkAllocationCallbacks allocator; // zeroed for none
};

static VkResult create_layout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkPipelineLayout *out)
{
    struct device *device = device_of(handle);
    VkResult result = device->calls.CreatePipelineLayout(handle, info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    struct pipeline_layout *layout = ADD(device, PIPELINE_LAYOUT, *out, struct pipeline_layout);
    layout->created_ns = now_ns();
    EACH_OF (set_handle, info->pSetLayouts, info->setLayoutCount) {
        const struct descriptor_set *set = FIND(device, DESCRIPTOR_SET_LAYOUT, *set_handle);
        if (set && set->is_for_pushing) {
            layout->pushed = ARENA_NEW(&layout->object.arena, struct descriptor_set, 1);
            layout->pushed->table =
                table_copy(&layout->object.arena, set, set->table.descriptor_count);
            layout->pushed->has_own_samplers = set->has_own_samplers;
        }
    }
    return result;
}

static void destroy_now(struct device *device, const struct retired_layout *layouts)
{
    EACH (layout, layouts) {
        REMOVE(device, PIPELINE_LAYOUT, layout->handle);
        device->calls.DestroyPipelineLayout(device->handle, layout->handle,
                                            layout->allocator.pfnFree ? &layout->allocator : NULL);
    }
}

static bool may_be_in_use(const struct retired_layout *layout, struct recording *const *recordings)
{
    EACH (recording, recordings) {
        uint64_t begin_ns = (*recording)->begin_ns, end_ns = (*recording)->end_ns;
        if (begin_ns && begin_ns <= layout->retired_ns && (!end_ns || end_ns >= layout->created_ns))
            return true;
    }
    return false;
}

// Returns an array of those that can go now.
static struct retired_layout *retire(struct device *device, struct retired_layout layout)
{
    LOCK(&device->lock);
    arrput(device->retired_layouts, layout);
    if (arrlenu(device->retired_layouts) < device->next_sweep)
        return NULL;

    AUTO_ARRAY struct recording **recordings = NULL;
    EACH_OF (entry, device->objects, hmlen(device->objects))
        if (entry->key.type == VK_OBJECT_TYPE_COMMAND_BUFFER)
            arrput(recordings, (struct recording *)entry->value);
    struct retired_layout *unused = NULL;
    size_t kept = 0;
    EACH (retired, device->retired_layouts)
        if (may_be_in_use(retired, recordings))
            device->retired_layouts[kept++] = *retired;
        else
            arrput(unused, *retired);
    ARRAY_CUT(device->retired_layouts, kept);
    device->next_sweep = 2 * kept + FEWEST_BETWEEN_SWEEPS;
    return unused;
}

static void destroy_layout(VkDevice handle, VkPipelineLayout layout_handle,
                           const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const struct pipeline_layout *layout = FIND(device, PIPELINE_LAYOUT, layout_handle);
    if (!layout || !is_recording) {
        REMOVE(device, PIPELINE_LAYOUT, layout_handle);
        device->calls.DestroyPipelineLayout(handle, layout_handle, allocator);
        return;
    }
    struct retired_layout retired = {layout_handle, layout->created_ns, now_ns()};
    if (allocator)
        retired.allocator = *allocator;
    AUTO_ARRAY struct retired_layout *unused = retire(device, retired);
    destroy_now(device, unused);
}

void layouts_destroy_retired(struct device *device)
{
    destroy_now(device, device->retired_layouts);
    arrfree(device->retired_layouts);
}

const struct hook pipeline_layout_hooks[] = {
    HOOK(CreatePipelineLayout, create_layout),
    HOOK(DestroyPipelineLayout, destroy_layout),
    {0},
};
