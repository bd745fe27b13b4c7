// gpu_frames.h: a made-up GPU frame, in the chunks that the layer would send, with known contents.
//
//   0 frame
//   1   submit
//   2     pass "scene"
//   3       clear
//   4       state
//   5       draw "sky"
//   6       draw "rock"
//   7       draw "rock"
//   8   submit
//   9     dispatch
#pragma once

#include "fixture.h"

#include "base/files/file.h"
#include "capture/gpu/gpu_frame.h"

// No multiple of a tile, and with more tiles than one chunk holds.
enum {
    WIDTH = 590,
    HEIGHT = 430,
};

enum {
    BGRA,
    DEPTH,
    STENCIL,
    HALVES,
    SURFACES,
};
static const size_t texel_sizes[SURFACES] = {4, 4, 1, 4};

struct message {
    uint32_t type;
    uint8_t *payload; // array
};

static inline void messages_cleanup(struct message **messages)
{
    EACH (message, *messages)
        arrfree(message->payload);
    arrfree(*messages);
}

// `fields` has a letter for each: n for a number, s for a string, d for a double.
static inline void add_message(struct message **messages, uint32_t type, const char *fields, ...)
{
    uint8_t *payload = NULL;
    va_list values;
    va_start(values, fields);
    for (; *fields; fields++) {
        if (*fields == 'n')
            write_varint(&payload, va_arg(values, unsigned));
        else if (*fields == 's')
            write_string(&payload, va_arg(values, const char *));
        else
            write_bytes(&payload, &(double){va_arg(values, double)}, sizeof(double));
    }
    va_end(values);
    arrput(*messages, ((struct message){type, payload}));
}

// How many of the draws up to an event have covered a pixel.
static inline unsigned layers_at(unsigned event, unsigned x, unsigned y)
{
    return (event >= 5 && y < 100) + (event >= 6 && x >= 500 && y >= 90) +
           (event >= 7 && x == 510 && y == 95);
}

static inline uint32_t texel_at(int surface, unsigned event, unsigned x, unsigned y)
{
    unsigned layers = layers_at(event, x, y);
    float depth = 1 - (float)layers / 4;
    uint32_t depth_bits;
    memcpy(&depth_bits, &depth, sizeof depth);
    const uint32_t texels[] = {layers ? 0x80000000 | (x & 255) << 16 | (y & 255) << 8 | layers : 0,
                               depth_bits, 7 * layers,
                               layers ? 0x40003800 : 0xbc00}; // 0.5, 2; -1, 0
    return texels[surface];
}

static inline void add_picture(struct message **messages, unsigned event, int surface)
{
    static const char *const roles[] = {"color 0", "depth", "stencil", "color 1"};
    unsigned changed = 0, across = gpu_tiles_along(WIDTH);
    AUTO_ARRAY unsigned *numbers = NULL;
    AUTO_ARRAY uint8_t *tiles = NULL;
    for (unsigned tile = 0; tile < across * gpu_tiles_along(HEIGHT); tile++) {
        unsigned changed_before = changed;
        size_t start = arrlenu(tiles);
        for (unsigned i = 0; i < GPU_TILE_SIDE * GPU_TILE_SIDE; i++) {
            unsigned x = tile % across * GPU_TILE_SIDE + i % GPU_TILE_SIDE;
            unsigned y = tile / across * GPU_TILE_SIDE + i / GPU_TILE_SIDE;
            bool is_inside = x < WIDTH && y < HEIGHT;
            uint32_t texel = is_inside ? texel_at(surface, event, x, y) : 0;
            changed += is_inside && (event == 3 || texel != texel_at(surface, event - 1, x, y));
            write_bytes(&tiles, &texel, texel_sizes[surface]);
        }
        if (changed > changed_before)
            arrput(numbers, tile);
        else
            arrsetlen(tiles, start);
    }
    add_message(messages, CHUNK_GPU_PICTURE, "nnsnn", event, surface, roles[surface], changed,
                (unsigned)arrlen(numbers));
    EACH (number, numbers)
        write_varint(&arrlast(*messages).payload, *number);
    size_t most = texel_sizes[surface] * GPU_TILE_SIDE * GPU_TILE_SIDE * GPU_TILES_IN_CHUNK;
    for (size_t at = 0; at < arrlenu(tiles); at += most) {
        add_message(messages, CHUNK_GPU_TILES, "");
        write_bytes(&arrlast(*messages).payload, tiles + at, MIN(most, arrlenu(tiles) - at));
    }
}

static inline void add_pictures(struct message **all)
{
    add_message(all, CHUNK_GPU_SURFACE,
                "ssnnnnnn"
                "nnnn"
                "nnnn"
                "nnnn"
                "nnnn",
                "screen", "B8G8R8A8_SRGB", GPU_COLOR, WIDTH, HEIGHT, 1, 4, 4, 'B', 0, 8, GPU_SRGB,
                'G', 8, 8, GPU_SRGB, 'R', 16, 8, GPU_SRGB, 'A', 24, 8, GPU_UNORM);
    add_message(all, CHUNK_GPU_SURFACE, "ssnnnnnnnnnn", "z", "D32_SFLOAT_S8_UINT", GPU_DEPTH, WIDTH,
                HEIGHT, 1, 4, 1, 'D', 0, 32, GPU_SFLOAT);
    add_message(all, CHUNK_GPU_SURFACE, "ssnnnnnnnnnn", "z", "D32_SFLOAT_S8_UINT", GPU_STENCIL,
                WIDTH, HEIGHT, 1, 1, 1, 'S', 0, 8, GPU_UINT);
    add_message(all, CHUNK_GPU_SURFACE, "ssnnnnnnnnnnnnnn", "motion", "R16G16_SFLOAT", GPU_COLOR,
                WIDTH, HEIGHT, 1, 4, 2, 'R', 0, 16, GPU_SFLOAT, 'G', 16, 16, GPU_SFLOAT);
    static const int order[] = {BGRA, HALVES, DEPTH, STENCIL};
    for (unsigned event = 3; event <= 7; event += event == 3 ? 2 : 1)
        for (size_t i = 0; i < COUNT_OF(order); i++)
            add_picture(all, event, order[i]);
}

static inline void add_events(struct message **all, const char *first_draw)
{
    const struct {
        unsigned parent, kind;
        const char *name;
        unsigned ns;
    } events[] = {
        {-1U, GPU_FRAME, "frame 1"},     {0, GPU_SUBMIT, "submit", 9000},
        {1, GPU_PASS, "scene", 8000},    {2, GPU_CLEAR, "clear", 500},
        {2, GPU_STATE, "bind"},          {2, GPU_DRAW, first_draw, 5900},
        {2, GPU_DRAW, "rock", 2000},     {2, GPU_DRAW, "rock", 100},
        {0, GPU_SUBMIT, "submit", 3000}, {8, GPU_DISPATCH, "=blur", 2500},
    };
    for (unsigned id = 0; id < COUNT_OF(events); id++) {
        unsigned kind = events[id].kind, ns = events[id].ns;
        add_message(all, CHUNK_GPU_EVENTS, "nnssnnn", events[id].parent + 1, kind, events[id].name,
                    "", kind == GPU_DRAW, 77, id >= 2 && id <= 7 ? WIDTH * HEIGHT : 0);
        if (ns)
            add_message(all, CHUNK_GPU_TIMES, "nnnnnnnnnn", id, GPU_ISOLATED, 3, ns + ns / 10, ns,
                        ns - ns / 10, id, GPU_PIPELINED, 1, ns / 2);
    }
}

// It has the module in `shader.spv`, if there is one.
static inline struct message *made_up_frame(const char *first_draw, bool has_pictures)
{
    struct message *all = NULL;
    add_message(&all, CHUNK_GPU_FRAME, "sssnnn", "Device", "Driver", "frame 1", 42, 3, 1000);
    add_message(&all, CHUNK_GPU_SHADER, "");
    succeeded(file_read("shader.spv", SIZE_MAX, &arrlast(all).payload));
    add_message(&all, CHUNK_GPU_PIPELINE, "snssnssnss", "solid", 2, "vertex", "main", 0, "fragment",
                "main", 1, "ISA", "s_endpgm");
    add_events(&all, first_draw);
    add_message(&all, CHUNK_GPU_NOTES, "ns", 9, "not repeated");
    const double samples[] = {59000, 30600, 1};
    for (unsigned id = 5; id <= 7; id++)
        add_message(&all, CHUNK_GPU_COUNTERS, "nssndnssnd", id, GPU_SAMPLES_PASSED, "",
                    GPU_COUNTER_ADDS_UP, samples[id - 5], id, "busy", "%", GPU_COUNTER_OF_HARDWARE,
                    12.5);
    const char *change = "nnnss";
    add_message(&all, CHUNK_GPU_STATE, change, 5, GPU_CHANGED, GPU_CAUSE_BLEND, "blend", "off");
    add_message(&all, CHUNK_GPU_STATE, change, 5, GPU_CHANGED, GPU_CAUSE_RASTER, "cull", "back");
    add_message(&all, CHUNK_GPU_STATE, change, 5, GPU_CHANGED, GPU_CAUSE_RESOURCES, "texture",
                "sky");
    add_message(&all, CHUNK_GPU_STATE, change, 5, GPU_CHANGED, GPU_CAUSE_VIEWPORT, "scissor",
                "all");
    add_message(&all, CHUNK_GPU_STATE, change, 6, GPU_CHANGED, GPU_CAUSE_BLEND, "blend", "add");
    add_message(&all, CHUNK_GPU_STATE, change, 6, GPU_SET_AGAIN, GPU_CAUSE_RASTER, "cull", "back");
    add_message(&all, CHUNK_GPU_STATE, change, 6, GPU_REMOVED, GPU_CAUSE_RESOURCES, "texture", "");
    add_message(&all, CHUNK_GPU_STATE, change, 7, GPU_CHANGED, GPU_CAUSE_CONSTANTS, "tint", "1");
    add_message(&all, CHUNK_GPU_THREADS, "nnssnnnn", GPU_SUBMITTING, 77, "main", "submit", 900, 50,
                1, 7);
    if (has_pictures)
        add_pictures(&all);
    add_message(&all, CHUNK_GPU_DONE, "n", 2000);
    return all;
}

static inline void put_capture(const char *path, const struct message *messages)
{
    AUTO_ARRAY uint8_t *file = NULL;
    container_begin(&file);
    EACH (message, messages)
        container_add(&file, message->type, message->payload);
    container_end(&file);
    assert_ok(file_write(path, file, arrlenu(file)));
}

static inline void put_made_up_capture(const char *path, const char *first_draw, bool has_pictures)
{
    CLEANUP(messages) struct message *messages = made_up_frame(first_draw, has_pictures);
    put_capture(path, messages);
}
