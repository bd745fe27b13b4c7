#include "track/device.h"

#include <stdatomic.h>

// Entries are reused and never freed, so that looking one up needs no lock.
struct owner {
    struct owner *next;
    _Atomic(const void *) key;
    void *value;
};

static _Atomic(struct owner *) owners;

// Handles of one instance, or of one device, start with the same pointer of the loader's.
static const void *key_of(const void *handle)
{
    return *(const void *const *)handle;
}

static struct owner *owner_with(const void *key)
{
    struct owner *owner = owners;
    while (owner && owner->key != key)
        owner = owner->next;
    return owner;
}

void owner_add(const void *handle, void *value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    LOCK(&lock);
    struct owner *owner = owner_with(NULL);
    if (!owner) {
        owner = allocate(sizeof *owner);
        owner->next = owners;
        owners = owner;
    }
    owner->value = value;
    owner->key = key_of(handle);
}

void owner_remove(const void *handle)
{
    owner_with(key_of(handle))->key = NULL;
}

struct instance *instance_of(const void *handle)
{
    return owner_with(key_of(handle))->value;
}

struct device *device_of(const void *handle)
{
    return owner_with(key_of(handle))->value;
}

struct queue *queue_of(struct device *device, VkQueue handle)
{
    EACH (queue, device->queues)
        if ((*queue)->handle == handle)
            return *queue;
    return NULL;
}
