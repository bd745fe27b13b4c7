// A row for each target that was read back after an event.
#include "analyze/gpu/gpu_pictures.h"
#include "report/report.h"

// As `export --target` takes it.
static void table_target(struct table *table, struct gpu_target target)
{
    if (target.aspect == GPU_COLOR)
        table_text(table, "%u", target.index);
    else
        table_string(table, target.aspect == GPU_DEPTH ? "depth" : "stencil");
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    const struct gpu_frame *frame = job->gpu->frame;
    TABLE_NUMBERS(out, "event");
    TABLE_TEXTS(out, "target");
    TABLE_NUMBERS(out, "layer", "width", "height", "samples", "texel_bytes", "pixels_changed",
                  "surface");
    TABLE_TEXTS(out, "format", "role", "image");
    EACH_CHOSEN_EVENT (id, job) {
        EACH (index, frame->events[id].pictures) {
            const struct gpu_picture *picture = &frame->pictures[*index];
            const struct gpu_surface *surface = &frame->surfaces[picture->surface];
            struct gpu_target target = gpu_picture_target(frame, *index);
            table_integer(out, id);
            table_target(out, target);
            table_integer(out, target.layer);
            table_integer(out, surface->width);
            table_integer(out, surface->height);
            table_integer(out, surface->samples);
            table_integer(out, surface->texel_size);
            table_integer_if(out, picture->previous != GPU_NONE, picture->changed_pixels);
            table_integer(out, picture->surface);
            table_string(out, surface->format);
            table_string(out, picture->role);
            table_string(out, surface->name);
            table_spill(out);
        }
    }
    return NULL;
}

const struct report report_pictures = {
    .name = "pictures",
    .when_empty =
        "events that draw get them, unless --pictures or a note in --table events says not",
    .about = SCOPE_GPU,
    .fill = fill,
};
