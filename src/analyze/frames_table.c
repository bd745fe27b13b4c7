// Scripts get a row for each frame. People get the percentiles of each name, and the slowest
// frames.
#include "analyze/report.h"

enum {
    SLOWEST_SHOWN = 5 // of each name
};

struct numbered_frame {
    const struct frame_span *span;
    uint64_t number; // from 1, among those of its name
};

// A zeroed struct starts before the first.
struct frame_cursor {
    size_t next;
    uint64_t *counts; // by name
    struct numbered_frame frame;
};

static void frame_cursor_cleanup(struct frame_cursor *cursor)
{
    free(cursor->counts);
}

static bool next_chosen(const struct report_job *job, struct frame_cursor *cursor)
{
    if (!cursor->counts)
        cursor->counts = must_calloc(shlenu(job->playback->names.texts) + 1, sizeof(uint64_t));
    while (cursor->next < arrlenu(job->playback->frames)) {
        const struct frame_span *span = &job->playback->frames[cursor->next++];
        cursor->frame = (struct numbered_frame){span, ++cursor->counts[span->name]};
        if (is_chosen(job, span->name))
            return true;
    }
    return false;
}

static void table_longest_zone(struct table *table, const struct playback *playback,
                               const struct frame_span *span)
{
    AUTO_FREE char *path =
        name_tree_path(&playback->zone_tree, &playback->names, span->longest_zone);
    if (*path)
        table_figure(table, UNIT_NS, span->longest_ns);
    else
        table_empty(table);
    table_string(table, *path ? path : NULL);
}

static void put_frame(struct table *table, const struct playback *playback,
                      const struct numbered_frame *frame)
{
    table_string(table, frame_name(playback, frame->span->name));
    table_integer(table, frame->number);
    table_figure(table, UNIT_NS, frame->span->start_ns);
    table_figure(table, UNIT_NS, frame->span->duration_ns);
    table_figure(table, UNIT_COUNT, frame->span->allocations);
    table_figure(table, UNIT_BYTES, frame->span->bytes);
    table_longest_zone(table, playback, frame->span);
}

static void fill_percentiles(const struct report_job *job, struct table *table)
{
    TABLE_TEXTS(table, "name");
    TABLE_NUMBERS(table, "frames", "min", "mean", "p50", "p90", "p99", "max", "per second");
    EACH (beat, job->subjects->items) {
        if (!is_chosen(job, beat->id))
            continue;
        table_string(table, frame_name(job->playback, beat->id));
        TABLE_FIGURES(table, beat, "count", "min", "mean", "p50", "p90", "p99", "max");
        table_text(table, "%.1f",
                   1e9 * (double)beat->time.count / (double)MAX(beat->time.total_ns, 1));
    }
}

static void fill_slowest(const struct report_job *job, struct table *table)
{
    size_t names = shlenu(job->playback->names.texts);
    AUTO_FREE struct numbered_frame **slowest = must_calloc(names, sizeof *slowest); // arrays
    CLEANUP(frame_cursor) struct frame_cursor cursor = {0};
    while (next_chosen(job, &cursor)) {
        const struct frame_span *span = cursor.frame.span;
        struct numbered_frame **kept = &slowest[span->name];
        size_t at =
            LOWER_BOUND(i, arrlenu(*kept), (*kept)[i].span->duration_ns >= span->duration_ns);
        arrins(*kept, at, cursor.frame);
        if (arrlen(*kept) > SLOWEST_SHOWN)
            (void)arrpop(*kept);
    }
    TABLE_TEXTS(table, "slowest");
    TABLE_NUMBERS(table, "number", "at", "took", "allocations", "allocated", "self");
    TABLE_TEXTS(table, "longest zone");
    for (size_t name = 0; name < names; name++) {
        EACH (frame, slowest[name])
            put_frame(table, job->playback, frame);
        arrfree(slowest[name]);
    }
}

static void fill_for_scripts(const struct report_job *job, struct table *table)
{
    TABLE_TEXTS(table, "name");
    TABLE_NUMBERS(table, "frame", "start_ns", "duration_ns", "allocations", "bytes", "longest_ns");
    TABLE_TEXTS(table, "longest_zone");
    TABLE_NUMBERS(table, "thread", "pid");
    CLEANUP(frame_cursor) struct frame_cursor cursor = {0};
    while (next_chosen(job, &cursor)) {
        put_frame(table, job->playback, &cursor.frame);
        table_track(table, job->playback, cursor.frame.span->track);
        table_spill(table);
    }
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    if (!job->is_for_people) {
        fill_for_scripts(job, out);
        return NULL;
    }
    fill_percentiles(job, out);
    if (out->cells) {
        table_break(out);
        fill_slowest(job, out);
    }
    return NULL;
}

static const struct compared_column compared[] = {
    {"count", "count"},
    {"mean_ns", "mean", 1},
    {"p50_ns", "p50"},
    {"p90_ns", "p90"},
    {"p99_ns", "p99", 2},
    {"max_ns", "max", 3},
    {"most_allocations", "allocations"},
    {0},
};

const struct report report_frames = {
    .name = "frames",
    .when_empty = "end each frame with HUDDLE_FRAME(), and record with --mode zones; a frame "
                  "takes two marks",
    .about = SUBJECT_FRAMES,
    .fill = fill,
    .compared = compared,
};
