// describe.h: any of Vulkan's values as text for people.
#pragma once

#include "track/objects.h"

// Appends it on one line. A struct is its fields, less those that only count or tag the others.
void describe(struct device *device, const struct type *type, const void *value, char **text);

struct property {
    const char *key, *value;
};

// Appends a struct to the array `out`: a property for each field and each element of an array, and
// for each field of those that are large structs. Keys are like "blend.attachments[0].blendEnable".
// Elements are numbered from `first`.
void describe_properties(struct device *device, struct arena *arena, const char *prefix,
                         const struct type *type, const void *value, uint32_t first,
                         struct property **out);

// Words of unknown type, each as the integer or float that it most likely is.
void describe_words(const void *bytes, size_t size, char **text);
