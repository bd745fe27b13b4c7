// A target of a GPU frame just after an event: as a PNG, or as the texels that it had.
#include "analyze/gpu/gpu_texels.h"
#include "base/terminal.h"
#include "base/text.h"
#include "export/exporter.h"

#include <math.h>
#include <png.h>

// The first colour target of the latest event that has one, or else its depth or stencil.
static struct gpu_target usual_target(const struct gpu_frame *frame, uint32_t event)
{
    for (uint32_t id = frame->events[event].end; id-- > event;)
        EACH (picture, frame->events[id].pictures)
            if (frame->surfaces[frame->pictures[*picture].surface].aspect == GPU_COLOR)
                return gpu_picture_target(frame, *picture);
    uint32_t pictured = gpu_pictured_event(frame, event);
    return pictured == GPU_NONE ? (struct gpu_target){GPU_COLOR}
                                : gpu_picture_target(frame, frame->events[pictured].pictures[0]);
}

static struct error *explain_absence(const struct gpu_frame *frame, uint32_t id)
{
    const struct gpu_event *event = &frame->events[id];
    uint32_t pictured = gpu_pictured_event(frame, id);
    if (pictured == GPU_NONE)
        return error_hint(error_new("event %u (%s) has no picture%s%s", id, event->name,
                                    event->notes ? ": " : "", event->notes ? event->notes[0] : ""),
                          frame->pictures
                              ? "`huddle report --table pictures` lists those that have"
                              : "the frame writes no image, or was recorded with --pictures none");
    AUTO_STRINGS char **roles = NULL;
    EACH (picture, frame->events[pictured].pictures)
        strings_add_once(&roles, frame->pictures[*picture].role);
    AUTO_FREE char *list = text_list(roles, 12);
    return error_hint(
        error_new("event %u (%s) has no such target", id, event->name),
        "it has %s; `huddle report --table pictures` gives their --target and --layer", list);
}

static struct error *show(const struct export_job *job, struct gpu_canvas *canvas)
{
    const struct gpu_frame *frame = &job->profile->gpu;
    struct gpu_target target =
        job->target.index == GPU_NONE ? usual_target(frame, job->event) : job->target;
    target.layer = job->target.layer;
    uint32_t picture = gpu_picture_find(frame, job->event, target);
    if (picture == GPU_NONE)
        return explain_absence(frame, job->event);
    return gpu_canvas_show(canvas, frame, picture);
}

static size_t pixel_count(const struct gpu_surface *surface)
{
    return (size_t)surface->width * surface->height;
}

static void *grey_of(const struct gpu_canvas *canvas, png_uint_32 *format)
{
    const struct gpu_surface *surface = canvas->surface;
    bool is_depth = surface->aspect == GPU_DEPTH;
    *format = is_depth ? PNG_FORMAT_LINEAR_Y : PNG_FORMAT_GRAY;
    void *grey = must_calloc(pixel_count(surface), is_depth ? 2 : 1);
    for (size_t i = 0; i < pixel_count(surface); i++) {
        const uint8_t *texel = canvas->texels + i * surface->texel_size;
        if (is_depth)
            ((uint16_t *)grey)[i] = (uint16_t)lround(
                fmin(fmax(gpu_channel_value(surface->channels, texel), 0), 1) * UINT16_MAX);
        else
            ((uint8_t *)grey)[i] = (uint8_t)gpu_channel_bits(surface->channels, texel);
    }
    return grey;
}

static void *rgba_of(const struct gpu_canvas *canvas, png_uint_32 *format)
{
    *format = PNG_FORMAT_RGBA;
    uint8_t *rgba = must_calloc(pixel_count(canvas->surface), 4);
    gpu_texels_to_rgba8(canvas->surface, canvas->texels, pixel_count(canvas->surface), rgba);
    return rgba;
}

static bool fits_png(const struct gpu_surface *surface)
{
    for (uint32_t i = 0; i < surface->channel_count; i++)
        if (surface->channels[i].bits > (surface->aspect == GPU_DEPTH ? 16 : 8))
            return false;
    return true;
}

static struct error *write_png(const struct export_job *job, uint8_t **out)
{
    CLEANUP(gpu_canvas) struct gpu_canvas canvas = {0};
    TRY(show(job, &canvas));
    const struct gpu_surface *surface = canvas.surface;
    png_image image = {.version = PNG_IMAGE_VERSION, surface->width, surface->height};
    AUTO_FREE void *pixels = surface->aspect == GPU_COLOR ? rgba_of(&canvas, &image.format)
                                                          : grey_of(&canvas, &image.format);
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    arrsetlen(*out, size);
    if (!png_image_write_to_memory(&image, *out, &size, false, pixels, 0, NULL))
        return error_hint(error_new("libpng says: %s", image.message), "try --to raw");
    arrsetlen(*out, size);
    if (!fits_png(surface))
        say("the PNG has %s clamped and rounded; --to raw has it exactly", surface->format);
    return NULL;
}

static struct error *write_raw(const struct export_job *job, uint8_t **out)
{
    CLEANUP(gpu_canvas) struct gpu_canvas canvas = {0};
    TRY(show(job, &canvas));
    const struct gpu_surface *surface = canvas.surface;
    write_bytes(out, canvas.texels, pixel_count(surface) * surface->texel_size);
    say("%u rows of %u texels of %s, each of %u byte%s", surface->height, surface->width,
        surface->format, surface->texel_size, plural(surface->texel_size));
    return NULL;
}

const struct exporter exporter_png = {
    .name = "png",
    .synonyms = (const char *const[]){"image", NULL},
    .reader = "xdg-open ",
    .is_binary = true,
    .needs_gpu = true,
    .write = write_png,
};

const struct exporter exporter_raw = {
    .name = "raw",
    .synonyms = (const char *const[]){"texels", NULL},
    .reader = "od -t x1 ",
    .is_binary = true,
    .needs_gpu = true,
    .write = write_raw,
};
