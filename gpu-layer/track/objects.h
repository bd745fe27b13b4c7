// objects.h: what the layer remembers of a device's objects, by their handles.
//
// Each kind of record starts with a `struct object`. Vulkan's own rules keep a record alive while a
// call or a submit names it. Records refer to each other by handle, as the other may be gone.
#pragma once

#include "track/device.h"

struct object {
    VkObjectType type;
    uint64_t handle;
    uint64_t born;                          // see object_clock
    uint32_t number;                        // from 1, among those of its type
    char *name;                             // the program's, or NULL
    struct arena arena;                     // freed with it
    void (*release)(struct object *object); // optional, for what is not in the arena

    // What comes from a pool goes with it.
    struct object *pool, *first_member, *previous_member, *next_member;
};

struct object_entry {
    struct object_key {
        uint64_t type, handle;
    } key;
    struct object *value;
};

// Counts the objects made so far, from 1. A handle that was noted before its present object was
// born is stale, and has been given out again.
extern _Atomic uint64_t object_clock;

// Returns a zeroed record of `size` bytes. `pool` may be NULL.
void *object_add(struct device *device, VkObjectType type, uint64_t handle, size_t size,
                 struct object *pool);
// NULL if there is none, or if it was born after `time`.
void *object_find(struct device *device, VkObjectType type, uint64_t handle, uint64_t time);
// Call it before the handle is destroyed, since another thread may be given it at once.
void object_remove(struct device *device, VkObjectType type, uint64_t handle);
void object_remove_members(struct device *device, struct object *pool);

#define ADD(device, TYPE, handle, record) \
    ((record *)object_add(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle), sizeof(record), NULL))
#define FIND(device, TYPE, handle) FIND_AS_OF(device, TYPE, handle, UINT64_MAX)
#define FIND_AS_OF(device, TYPE, handle, time) \
    object_find(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle), time)
#define REMOVE(device, TYPE, handle) \
    object_remove(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle))

// Defines the hook of a vkDestroy* that only has to forget its object.
#define DEFINE_DESTROY(function, Name, TYPE)                                                       \
    static void function(VkDevice handle, Vk##Name object, const VkAllocationCallbacks *allocator) \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        REMOVE(device, TYPE, object);                                                              \
        device->calls.Destroy##Name(handle, object, allocator);                                    \
    }

// An array of all records of a type.
struct object **objects_of_type(struct device *device, VkObjectType type);
// Between these, removed records stay readable: an analysis also reads some that no submit names.
void objects_hold(struct device *device);
void objects_let_go(struct device *device);
void objects_free(struct device *device);

// Appends "albedo (image 3)", "image 3" or "none".
void object_describe(struct device *device, VkObjectType type, uint64_t handle, char **text);
const char *object_name(struct device *device, const struct object *object,
                        struct arena *arena); // or NULL

extern const struct hook object_hooks[];
