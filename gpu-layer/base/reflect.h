// reflect.h: Vulkan's types as tables, so that one function can copy or print any of them.
//
// generator/ writes the tables from vk.xml. The arguments of each command are a struct too.
#pragma once

#include "base/support.h"
#include "generated.h"

#include <stddef.h>

enum type_kind {
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_BOOL,
    KIND_ENUM,
    KIND_FLAGS,
    KIND_HANDLE,
    KIND_WORDS, // a union of numbers
    KIND_BYTE,
    KIND_TEXT,
    KIND_CHAIN,
    KIND_STRUCT,
    KIND_UNKNOWN, // it cannot be copied
};

struct constant {
    uint64_t value;
    const char *name; // without the prefix of its type
};

struct field {
    const char *name;
    size_t offset;
    const struct type *type;
    size_t array_size; // in bytes, of an array that lies within the struct
    bool is_pointer;
    size_t (*length)(const void *owner); // of a pointer to more than one
    size_t stride_offset; // of the field that says how far apart those are; 0 if they are packed
};

struct type {
    enum type_kind kind;
    size_t size;
    bool is_flat; // it points to nothing
    // Both of these end in a zeroed row.
    const struct field *fields;
    const struct constant *constants;
    VkObjectType object_type;
};

extern const struct type type_byte, type_text, type_chain, type_unknown;

// NULL and 0 for a struct that is newer than the layer. The first knows only those that can be
// chained to what has a table.
const struct type *type_of_structure(VkStructureType tag);
size_t size_of_structure(VkStructureType tag);

struct values {
    const char *first;
    size_t count, stride;
};
struct values field_values(const struct field *field, const void *owner);
uint64_t value_bits(const struct type *type, const void *value);    // of a number or a handle
const char *constant_name(const struct type *type, uint64_t value); // "?" if it has none

// Makes a value that was just copied point only into the arena. What cannot be copied becomes
// NULL or leaves its chain, and the result is then false.
bool deepen(struct arena *arena, const struct type *type, void *value);
// NULL for NULL, or if not all of it could be copied.
void *copy_deep(struct arena *arena, const struct type *type, const void *value);

const void *chain_find(const void *chain, VkStructureType tag);
#define CHAIN_FIND(owner, type, TAG) \
    ((const type *)chain_find((owner)->pNext, VK_STRUCTURE_TYPE_##TAG))
// Copies a chain as far as its link with that tag, and returns the copy of that to be edited. NULL,
// with the chain as it was, if it has none, or if something before that is of unknown size.
void *chain_edit(struct arena *arena, const void **chain, VkStructureType tag);
