#include "analyze/gpu/gpu_pictures.h"

#include "capture/gpu/gpu_tiles.h"

uint32_t gpu_pictured_event(const struct gpu_frame *frame, uint32_t event)
{
    for (uint32_t id = frame->events[event].end; id-- > event;)
        if (frame->events[id].pictures)
            return id;
    return GPU_NONE;
}

// A role is such as "color 1", "resolved color 1", "depth" or "storage 0.2".
static struct gpu_target target_of_role(const struct gpu_frame *frame, uint32_t picture)
{
    const struct gpu_picture *own = &frame->pictures[picture];
    const char *color = strstr(own->role, "color ");
    return (struct gpu_target){frame->surfaces[own->surface].aspect,
                               color ? (uint32_t)strtoul(color + strlen("color "), NULL, 10) : 0};
}

static bool is_layer_of(const struct gpu_frame *frame, uint32_t picture, struct gpu_target target)
{
    struct gpu_target own = target_of_role(frame, picture);
    return own.aspect == target.aspect && own.index == target.index;
}

struct gpu_target gpu_picture_target(const struct gpu_frame *frame, uint32_t picture)
{
    struct gpu_target target = target_of_role(frame, picture);
    for (const uint32_t *earlier = frame->events[frame->pictures[picture].event].pictures;
         *earlier != picture; earlier++)
        target.layer += is_layer_of(frame, *earlier, target);
    return target;
}

uint32_t gpu_picture_find(const struct gpu_frame *frame, uint32_t event, struct gpu_target target)
{
    for (uint32_t id = frame->events[event].end; id-- > event;) {
        uint32_t layer = 0;
        EACH (picture, frame->events[id].pictures)
            if (is_layer_of(frame, *picture, target) && layer++ == target.layer)
                return *picture;
    }
    return GPU_NONE;
}

// The tiles that are still to be visited.
struct wanted {
    bool *tiles;
    size_t count;
    gpu_tile_visitor *visit;
    void *context;
};

static void want_tiles_of(struct wanted *wanted, const struct gpu_picture *picture)
{
    EACH (tile, picture->tiles) {
        wanted->count += !wanted->tiles[*tile];
        wanted->tiles[*tile] = true;
    }
}

static struct error *visit_wanted(struct gpu_tile_loader *loader, const struct gpu_frame *frame,
                                  const struct gpu_picture *picture, struct wanted *wanted)
{
    const uint8_t *tiles = NULL;
    size_t size = gpu_tile_size(&frame->surfaces[picture->surface]);
    for (size_t i = 0; i < arrlenu(picture->tiles); i++) {
        size_t place = i % GPU_TILES_IN_CHUNK;
        tiles = place ? tiles : NULL;
        if (!wanted->tiles[picture->tiles[i]])
            continue;
        if (!tiles)
            TRY(gpu_tiles_load(loader, frame, picture, i / GPU_TILES_IN_CHUNK, &tiles));
        wanted->visit(wanted->context,
                      &(struct gpu_tile){picture->tiles[i], tiles + place * size, size});
        wanted->tiles[picture->tiles[i]] = false;
        wanted->count--;
    }
    return NULL;
}

struct error *gpu_tiles_visit(struct gpu_tile_loader *loader, const struct gpu_frame *frame,
                              uint32_t picture, uint32_t since, gpu_tile_visitor *visit,
                              void *context)
{
    const struct gpu_picture *pictures = frame->pictures;
    const struct gpu_surface *surface = &frame->surfaces[pictures[picture].surface];
    size_t all = (size_t)gpu_tiles_along(surface->width) * gpu_tiles_along(surface->height);
    AUTO_FREE bool *is_wanted = must_calloc(all, sizeof *is_wanted);
    struct wanted wanted = {is_wanted, .visit = visit, .context = context};
    if (since != GPU_NONE && pictures[since].surface == pictures[picture].surface) {
        uint32_t earlier = MIN(picture, since);
        for (uint32_t at = MAX(picture, since); at != earlier; at = pictures[at].previous)
            want_tiles_of(&wanted, &pictures[at]);
    } else {
        memset(is_wanted, true, all);
        wanted.count = all;
    }
    for (uint32_t at = picture; wanted.count; at = pictures[at].previous)
        TRY(visit_wanted(loader, frame, &pictures[at], &wanted));
    return NULL;
}

static void paste_tile(void *context, const struct gpu_tile *tile)
{
    struct gpu_canvas *canvas = context;
    const struct gpu_surface *surface = canvas->surface;
    uint32_t across = gpu_tiles_along(surface->width);
    uint32_t left = tile->number % across * GPU_TILE_SIDE,
             top = tile->number / across * GPU_TILE_SIDE;
    size_t size = surface->texel_size, width = MIN(GPU_TILE_SIDE, surface->width - left);
    for (size_t row = 0; row < MIN(GPU_TILE_SIDE, surface->height - top); row++)
        memcpy(canvas->texels + ((top + row) * surface->width + left) * size,
               tile->texels + row * GPU_TILE_SIDE * size, width * size);
}

struct error *gpu_canvas_show(struct gpu_canvas *canvas, const struct gpu_frame *frame,
                              uint32_t picture)
{
    const struct gpu_surface *surface = &frame->surfaces[frame->pictures[picture].surface];
    canvas->texels = must_realloc(canvas->texels,
                                  (size_t)surface->width * surface->height * surface->texel_size);
    canvas->surface = surface;
    return gpu_tiles_visit(&canvas->loader, frame, picture, GPU_NONE, paste_tile, canvas);
}

void gpu_canvas_cleanup(struct gpu_canvas *canvas)
{
    free(canvas->texels);
    gpu_tile_loader_cleanup(&canvas->loader);
}

struct error *gpu_pixel_history(const struct gpu_frame *frame, uint32_t surface, uint32_t x,
                                uint32_t y, struct gpu_pixel_change **out)
{
    const struct gpu_surface *own = &frame->surfaces[surface];
    if (x >= own->width || y >= own->height)
        return NULL;
    uint32_t tile = y / GPU_TILE_SIDE * gpu_tiles_along(own->width) + x / GPU_TILE_SIDE;
    size_t in_tile =
        (size_t)(y % GPU_TILE_SIDE * GPU_TILE_SIDE + x % GPU_TILE_SIDE) * own->texel_size;
    CLEANUP(gpu_tile_loader) struct gpu_tile_loader loader = {0};
    EACH (picture, frame->pictures) {
        size_t count = picture->surface == surface ? arrlenu(picture->tiles) : 0;
        size_t place = LOWER_BOUND(i, count, picture->tiles[i] < tile);
        if (place == count || picture->tiles[place] != tile)
            continue;
        const uint8_t *tiles;
        TRY(gpu_tiles_load(&loader, frame, picture, place / GPU_TILES_IN_CHUNK, &tiles));
        struct gpu_pixel_change change = {(uint32_t)(picture - frame->pictures)};
        memcpy(change.texel, tiles + place % GPU_TILES_IN_CHUNK * gpu_tile_size(own) + in_tile,
               own->texel_size);
        if (!*out || memcmp(arrlast(*out).texel, change.texel, own->texel_size) != 0)
            arrput(*out, change);
    }
    return NULL;
}
