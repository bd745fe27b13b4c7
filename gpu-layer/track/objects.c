#include "track/objects.h"

struct object_count {
    VkObjectType key;
    uint32_t value;
};

_Atomic uint64_t object_clock = 1;

static void free_object(struct object *object)
{
    if (object->release)
        object->release(object);
    arena_free(&object->arena);
    free(object->name);
    free(object);
}

static struct object *find_locked(struct device *device, VkObjectType type, uint64_t handle)
{
    struct object_key key = {type, handle};
    return hmget(device->objects, key);
}

static void remove_locked(struct device *device, struct object *object)
{
    if (!object)
        return;
    while (object->first_member)
        remove_locked(device, object->first_member);
    if (object->next_member)
        object->next_member->previous_member = object->previous_member;
    if (object->previous_member)
        object->previous_member->next_member = object->next_member;
    else if (object->pool)
        object->pool->first_member = object->next_member;

    struct object_key key = {object->type, object->handle};
    (void)hmdel(device->objects, key);
    if (device->holds)
        arrput(device->kept_objects, object);
    else
        free_object(object);
}

void *object_add(struct device *device, VkObjectType type, uint64_t handle, size_t size,
                 struct object *pool)
{
    LOCK(&device->lock);
    remove_locked(device, find_locked(device, type, handle));
    struct object *object = allocate(size);
    *object = (struct object){type, handle, ++object_clock, hmget(device->object_counts, type) + 1};
    hmput(device->object_counts, type, object->number);
    struct object_key key = {type, handle};
    hmput(device->objects, key, object);
    if (pool) {
        object->pool = pool;
        object->next_member = pool->first_member;
        if (pool->first_member)
            pool->first_member->previous_member = object;
        pool->first_member = object;
    }
    return object;
}

void *object_find(struct device *device, VkObjectType type, uint64_t handle, uint64_t time)
{
    LOCK(&device->lock);
    struct object *object = find_locked(device, type, handle);
    return object && object->born <= time ? object : NULL;
}

void object_remove(struct device *device, VkObjectType type, uint64_t handle)
{
    LOCK(&device->lock);
    remove_locked(device, find_locked(device, type, handle));
}

void object_remove_members(struct device *device, struct object *pool)
{
    LOCK(&device->lock);
    while (pool && pool->first_member)
        remove_locked(device, pool->first_member);
}

struct object **objects_of_type(struct device *device, VkObjectType type)
{
    LOCK(&device->lock);
    struct object **objects = NULL;
    EACH_OF (entry, device->objects, hmlen(device->objects))
        if (entry->key.type == type)
            arrput(objects, entry->value);
    return objects;
}

void objects_hold(struct device *device)
{
    LOCK(&device->lock);
    device->holds++;
}

void objects_let_go(struct device *device)
{
    LOCK(&device->lock);
    if (--device->holds)
        return;
    EACH (object, device->kept_objects)
        free_object(*object);
    arrfree(device->kept_objects);
}

void objects_free(struct device *device)
{
    EACH_OF (entry, device->objects, hmlen(device->objects))
        free_object(entry->value);
    hmfree(device->objects);
    hmfree(device->object_counts);
}

void object_describe(struct device *device, VkObjectType type, uint64_t handle, char **text)
{
    if (!handle) {
        text_add(text, "none");
        return;
    }
    LOCK(&device->lock);
    const struct object *object = find_locked(device, type, handle);
    if (object && object->name)
        text_add(text, "%s (", object->name);
    for (const char *letter = constant_name(&type_VkObjectType, type); *letter; letter++)
        arrput(*text, *letter == '_' ? ' ' : lower_case(*letter));
    if (object)
        text_add(text, " %u", object->number);
    else
        text_add(text, " %#llx", (unsigned long long)handle);
    if (device->number > 1) // each numbers its own objects
        text_add(text, " of device %u", device->number);
    text_add(text, "%s", object && object->name ? ")" : "");
}

const char *object_name(struct device *device, const struct object *object, struct arena *arena)
{
    LOCK(&device->lock);
    return object && object->name ? arena_text(arena, object->name) : NULL;
}

static void set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    LOCK(&device->lock);
    struct object *object = find_locked(device, type, handle);
    if (object) {
        free(object->name);
        object->name = name && *name ? strndup(name, LABEL_SIZE) : NULL;
    }
}

static VkResult name_object(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->calls.SetDebugUtilsObjectNameEXT(handle, info);
}

// The two enums agree on the types of Vulkan 1.0.
static VkResult mark_object(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->calls.DebugMarkerSetObjectNameEXT(handle, info);
}

const struct hook object_hooks[] = {
    HOOK(SetDebugUtilsObjectNameEXT, name_object),
    HOOK(DebugMarkerSetObjectNameEXT, mark_object),
    {0},
};
