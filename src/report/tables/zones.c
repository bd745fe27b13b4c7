// A row for each path of zones, with its times.
#include "report/tree_rows.h"

// A span lies over the zones of some thread, and would count their time twice.
static uint64_t time_in_zones(const struct playback *playback)
{
    uint64_t ns = 0;
    EACH (zone, playback->zones)
        ns += zone->kind == ZONE_SPAN ? 0 : zone->self_ns;
    return ns;
}

static void fill_for_people(const struct report_job *job, const struct tree_row *rows,
                            struct table *table)
{
    TABLE_NUMBERS(table, "share", "total", "self", "count", "mean", "p50", "p99", "max",
                  "unfinished");
    TABLE_TEXTS(table, "kind", "zone");
    uint64_t whole = time_in_zones(job->playback);
    EACH (row, rows) {
        const struct zone *zone = &row->scope->time;
        table_share(table, zone->kind == ZONE_SPAN ? 0 : zone->total_ns, whole);
        TABLE_METRICS(table, row->scope, "total", "self", "count", "mean", "p50", "p99", "max",
                      "unfinished");
        table_string(table, zone->kind == ZONE_PLAIN ? NULL : zone_kind_names[zone->kind]);
        table_tree_name(table, job, &job->playback->zone_tree, row);
        table_spill(table);
    }
}

static void fill_for_scripts(const struct tree_row *rows, struct table *table)
{
    TABLE_TEXTS(table, "zone");
    TABLE_NUMBERS(table, "count", "total_ns", "self_ns", "unfinished");
    TABLE_TEXTS(table, "kind");
    TABLE_NUMBERS(table, "min_ns", "mean_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns");
    EACH (row, rows) {
        table_string(table, row->scope->path);
        TABLE_METRICS(table, row->scope, "count", "total", "self", "unfinished");
        table_string(table, zone_kind_names[row->scope->time.kind]);
        TABLE_METRICS(table, row->scope, "min", "mean", "p50", "p90", "p99", "max");
        table_spill(table);
    }
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    AUTO_ARRAY struct tree_row *rows = tree_rows(job, &job->playback->zone_tree, "total");
    if (job->is_for_people)
        fill_for_people(job, rows, out);
    else
        fill_for_scripts(rows, out);
    return NULL;
}

static const struct compared_column compared[] = {
    {"count", "count", 3}, {"total_ns", "total", 1}, {"self_ns", "self", 2}, {"mean_ns", "mean"},
    {"p50_ns", "p50"},     {"p99_ns", "p99"},        {"max_ns", "max"},      {0},
};

const struct report report_zones = {
    .name = "zones",
    .when_empty = HOW_TO_GET_ZONES,
    .about = SCOPE_ZONES,
    .fill = fill,
    .compared = compared,
};
