// A row for each path of memory zones.
#include "analyze/report.h"

static struct error *fill(const struct report_job *job, struct table *out)
{
    const struct playback *playback = job->playback;
    TABLE_TEXTS(out, "zone");
    TABLE_NUMBERS(out, "allocations", "bytes", "peak_bytes", "live_bytes");
    for (uint32_t i = 1; i < arrlenu(playback->memory_zones); i++) {
        const struct memory_figures *own = &playback->memory_zones[i].own;
        AUTO_FREE char *path = name_tree_path(&playback->memory_tree, &playback->names, i);
        table_string(out, path);
        table_integer(out, own->allocations);
        table_integer(out, own->bytes);
        table_integer(out, own->peak_bytes);
        table_integer(out, own->live_bytes);
    }
    return NULL;
}

const struct report report_memory = {
    .name = "memory",
    .when_empty = "record with --heap, or report allocations with HUDDLE_ALLOC",
    .needs_playback = true,
    .fill = fill,
};
