#include "base/reflect.h"

#include <vulkan/vk_layer.h>

const struct type type_byte = {KIND_BYTE, 1, true};
const struct type type_text = {KIND_TEXT, sizeof(char *)};
const struct type type_chain = {KIND_CHAIN, sizeof(void *)};
const struct type type_unknown = {KIND_UNKNOWN, 1};

struct values field_values(const struct field *field, const void *owner)
{
    const char *place = (const char *)owner + field->offset;
    size_t stride = field->stride_offset
                        ? *(const uint32_t *)((const char *)owner + field->stride_offset)
                        : field->type->size;
    if (!field->is_pointer)
        return (struct values){place, MAX(field->array_size / stride, 1), stride};
    const char *target = *(const char *const *)place;
    return (struct values){target, !target ? 0 : field->length ? field->length(owner) : 1, stride};
}

uint64_t value_bits(const struct type *type, const void *value)
{
    if (type->size == 4 && (type->kind == KIND_SIGNED || type->kind == KIND_ENUM))
        return (uint64_t)(int64_t)(*(const int32_t *)value);
    uint64_t bits = 0;
    memcpy(&bits, value, MIN(type->size, sizeof bits));
    return bits;
}

const char *constant_name(const struct type *type, uint64_t value)
{
    for (const struct constant *constant = type->constants; constant->name; constant++)
        if (constant->value == value)
            return constant->name;
    return "?";
}

static bool deepen_chain(struct arena *arena, const VkBaseInStructure **chain)
{
    bool is_whole = true;
    for (; *chain; *chain = (*chain)->pNext, is_whole = false) {
        const struct type *type = type_of_structure((*chain)->sType);
        if (type) {
            void *copy = arena_copy(arena, *chain, type->size);
            *chain = copy;
            return deepen(arena, type, copy) && is_whole;
        }
    }
    return is_whole;
}

static bool deepen_field(struct arena *arena, const struct field *field, void *owner)
{
    const struct type *type = field->type;
    struct values values = field_values(field, owner);
    char *items = (char *)owner + field->offset;
    if (field->is_pointer) {
        size_t size = type->kind == KIND_UNKNOWN || !values.count
                          ? 0
                          : (values.count - 1) * values.stride + type->size;
        items = *(void **)items = arena_copy(arena, values.first, size);
    }
    bool is_whole = true;
    for (size_t i = 0; i < values.count && !type->is_flat; i++)
        is_whole &= items && deepen(arena, type, items + i * values.stride);
    return is_whole;
}

bool deepen(struct arena *arena, const struct type *type, void *value)
{
    if (type->kind == KIND_CHAIN)
        return deepen_chain(arena, value);
    if (type->kind == KIND_TEXT)
        *(char **)value = arena_text(arena, *(char **)value);
    bool is_whole = type->kind != KIND_UNKNOWN;
    for (const struct field *field = type->fields; field && field->name; field++)
        if (field->is_pointer || !field->type->is_flat)
            is_whole &= deepen_field(arena, field, value);
    return is_whole;
}

void *copy_deep(struct arena *arena, const struct type *type, const void *value)
{
    void *copy = value ? arena_copy(arena, value, type->size) : NULL;
    return copy && deepen(arena, type, copy) ? copy : NULL;
}

const void *chain_find(const void *chain, VkStructureType tag)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != tag)
        link = link->pNext;
    return link;
}

void *chain_edit(struct arena *arena, const void **chain, VkStructureType tag)
{
    const void *link = chain_find(*chain, tag);
    VkBaseInStructure head = {.pNext = *chain};
    for (VkBaseInStructure *last = &head; link && last->pNext;) {
        const VkBaseInStructure *next = last->pNext;
        size_t size = next->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO
                          ? sizeof(VkLayerDeviceCreateInfo)
                          : size_of_structure(next->sType);
        if (!size)
            break;
        VkBaseInStructure *copy = arena_copy(arena, next, size);
        last->pNext = copy;
        last = copy;
        if (next == link) {
            *chain = head.pNext;
            return copy;
        }
    }
    return NULL;
}
