// A row for each path of zones.
#include "analyze/report.h"

static struct error *fill(const struct report_job *job, struct table *out)
{
    const struct playback *playback = job->playback;
    TABLE_TEXTS(out, "zone");
    TABLE_NUMBERS(out, "count", "total_ns", "self_ns", "unfinished");
    for (uint32_t i = 1; i < arrlenu(playback->zones); i++) {
        const struct zone *zone = &playback->zones[i];
        AUTO_FREE char *path = name_tree_path(&playback->zone_tree, &playback->names, i);
        table_string(out, path);
        table_integer(out, zone->count);
        table_integer(out, zone->total_ns);
        table_integer(out, zone->self_ns);
        table_integer(out, zone->unfinished);
    }
    return NULL;
}

const struct report report_zones = {
    .name = "zones",
    .when_empty = "mark the program up with <huddle/huddle.h>, and record with --mode zones",
    .needs_playback = true,
    .fill = fill,
};
