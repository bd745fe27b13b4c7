// Apart from the rest, as the layer has a base of its own.
#include "base/spirv.h"

void scan_as_the_layer_does(const void *code, size_t size);
void scan_as_the_layer_does(const void *code, size_t size)
{
    // As shader_intern() lays it out, but that keeps every shader for ever.
    struct shader shader = {allocate(size + sizeof *shader.code), size};
    if (size)
        memcpy(shader.code, code, size);
    shader_scan(&shader);
    EACH (resource, shader.resources)
        if (strlen(resource->name) > size)
            abort();
    arrfree(shader.resources);
    free(shader.code);
}

// In place of the layer's support.c, whose stb_ds would clash with the tool's.
void *allocate(size_t size)
{
    return memset(reallocate(NULL, size), 0, size);
}

void *reallocate(void *block, size_t size)
{
    block = realloc(block, size);
    if (!block)
        abort();
    return block;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    return stbds_hash_bytes((void *)bytes, size, hash);
}
