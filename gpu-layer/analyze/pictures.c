#include "analyze/pictures.h"

#include "analyze/surfaces.h"
#include "base/output.h"

enum {
    BLOCK_BYTES = 32 << 20,
    MOST_STAGED_BYTES = 512 << 20, // where the GPU cannot be waited for
    ALIGNMENT = 96,                // a multiple of 4, and of every size of texel
};

struct staging {
    VkBuffer buffer;
    uint8_t *bytes;
    size_t size, used;
};

struct shot {
    struct target target;
    uint32_t event;
    const uint8_t *texels;
};

void pictures_send(struct pictures *pictures, const struct command_list *list)
{
    EACH (shot, pictures->shots)
        surface_send(list->device, &shot->target, list->first_id + shot->event, shot->texels);
    ARRAY_CUT(pictures->shots, 0);
    EACH (block, pictures->blocks)
        block->used = 0;
}

static struct staging *find_room(struct pictures *pictures, size_t size)
{
    EACH (block, pictures->blocks)
        if (block->used + size <= block->size)
            return block;
    return NULL;
}

static struct staging *make_room(struct pictures *pictures, struct playback *playback, size_t size)
{
    if (!find_room(pictures, size) && arrlen(pictures->shots) && pictures->may_wait &&
        playback_flush(playback))
        pictures_send(pictures, playback->command_list);
    struct staging *room = find_room(pictures, size);
    if (room || !playback->commands)
        return playback->commands ? room : NULL;

    struct staging block = {.size = MAX(size, BLOCK_BYTES)};
    size_t total = block.size;
    EACH (other, pictures->blocks)
        total += other->size;
    if (total <= MOST_STAGED_BYTES)
        block.buffer = replay_context_buffer(playback->replay, block.size, (void **)&block.bytes);
    if (!block.buffer)
        return NULL;
    arrput(pictures->blocks, block);
    return &arrlast(pictures->blocks);
}

// Returns why it could not, or NULL.
static const char *take_layer(struct pictures *pictures, struct playback *playback, uint32_t event,
                              const struct target *target)
{
    size_t size = roundup(surface_bytes(target), ALIGNMENT);
    if (!surface_admit(target))
        return "the frame's targets come to more than 1 GiB; choose fewer with --pictures";
    struct staging *block = make_room(pictures, playback, size);
    if (!block || !readback_record(playback->replay, &pictures->resolvers, playback->commands,
                                   target, block->buffer, block->used))
        return "there was no memory for it; choose fewer with --pictures";
    arrput(pictures->shots, ((struct shot){*target, event, block->bytes + block->used}));
    block->used += size;
    return NULL;
}

void pictures_take(struct pictures *pictures, struct playback *playback, uint32_t event)
{
    struct command_list *list = playback->command_list;
    EACH (target, list->events[event].targets) {
        const char *fault = why_unreadable(playback->replay, target);
        struct target layer = *target;
        layer.range.layerCount = 1;
        for (uint32_t i = 0; i < target->range.layerCount && !fault;
             i++, layer.range.baseArrayLayer++)
            fault = take_layer(pictures, playback, event, &layer);
        if (fault)
            send_note(list->first_id + event,
                      arena_format(&list->arena, "no picture of %s: %s", target->role, fault));
    }
}

void pictures_free(struct pictures *pictures)
{
    arrfree(pictures->resolvers);
    arrfree(pictures->blocks);
    arrfree(pictures->shots);
}
