// A second playback, as a trace. The job's own has told all names, and its tracks are the first
// rows.
#include "export/trace.h"

#include "analyze/zones/player.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

struct span_lane {
    uint64_t end_ns;
    uint32_t row;
};

struct traced_process {
    uint32_t pid;
    struct span_lane *lanes; // array, by their ends
};

// A row that is made when its first event comes.
struct series {
    struct series_key {
        uint32_t process, kind, number;
    } key;
    uint32_t row;
    uint64_t latest_ns;
};

struct tracer {
    struct trace *trace;
    const struct playback *playback;
    struct traced_process *processes; // array
    struct series *series;            // a hash map
};

static void tracer_cleanup(struct tracer *tracer)
{
    EACH (process, tracer->processes)
        arrfree(process->lanes);
    arrfree(tracer->processes);
    hmfree(tracer->series);
}

static uint32_t add_row(struct tracer *tracer, uint32_t process, enum row_kind kind, uint32_t tid,
                        const char *name)
{
    return trace_add_row(
        tracer->trace, (struct trace_row){.kind = kind, tracer->processes[process].pid, tid}, name);
}

static void add_tracks(struct tracer *tracer)
{
    const struct playback *playback = tracer->playback;
    EACH (process, playback->processes) {
        uint32_t pid =
            trace_add_process(tracer->trace, process->record->pid, process->record->program);
        arrput(tracer->processes, (struct traced_process){pid});
    }
    EACH (track, playback->tracks)
        add_row(tracer, track->process, track->thread ? ROW_THREAD : ROW_FIBER, track->thread,
                track->name ? name_text(&playback->names, track->name) : "thread");
}

// A usage's number is twice its memory zone, and 1 more if it is inclusive. Others' is their name.
static char *series_name(const struct playback *playback, struct series_key key)
{
    if (key.kind == ROW_USAGE) {
        AUTO_FREE char *path =
            name_tree_path(&playback->memory_tree, &playback->names, key.number / 2);
        return text_format("memory%s%s%s", *path ? ": " : "", path, key.number % 2 ? "" : " (own)");
    }
    const char *name = name_text(&playback->names, key.number);
    if (key.kind == ROW_FRAMES)
        return text_format("frames%s%s", *name ? ": " : "", name);
    return must_strdup(*name ? name : "plot");
}

static struct series *series_of(struct tracer *tracer, struct series_key key)
{
    struct series *series = hmgetp_null(tracer->series, key);
    if (series)
        return series;
    AUTO_FREE char *name = series_name(tracer->playback, key);
    struct series added = {key, add_row(tracer, key.process, key.kind, 0, name)};
    hmputs(tracer->series, added);
    return hmgetp(tracer->series, key);
}

static void add_zone_edge(struct tracer *tracer, uint32_t row, const struct zone_interval *zone,
                          bool is_end)
{
    struct slice_edge edge = {tracer->playback->zone_tree.nodes[zone->zone].name, zone->kind,
                              is_end ? zone->end_ns : zone->start_ns, is_end};
    if (is_end ? zone->is_unfinished : zone->was_open)
        edge.remark = is_end ? "unfinished" : "began_earlier";
    trace_add_edge(tracer->trace, row, edge);
}

// Spans come as they end. Giving each the row that came free last makes the fewest rows.
static uint32_t row_for_span(struct tracer *tracer, const struct zone_interval *span)
{
    uint32_t process = tracer->playback->tracks[span->track].process;
    struct span_lane **lanes = &tracer->processes[process].lanes, lane = {span->end_ns};
    size_t idle = LOWER_BOUND(i, arrlenu(*lanes), (*lanes)[i].end_ns <= span->start_ns);
    if (idle) {
        lane.row = (*lanes)[idle - 1].row;
        arrdel(*lanes, idle - 1);
    } else {
        lane.row = add_row(tracer, process, ROW_SPANS, 0, "spans");
    }
    size_t place = LOWER_BOUND(i, arrlenu(*lanes), (*lanes)[i].end_ns <= lane.end_ns);
    arrins(*lanes, place, lane);
    return lane.row;
}

static void on_enter(void *tracer, const struct zone_interval *zone)
{
    add_zone_edge(tracer, zone->track, zone, false);
}

static void on_leave(void *tracer, const struct zone_interval *zone)
{
    uint32_t row = zone->track;
    if (zone->kind == ZONE_SPAN) {
        row = row_for_span(tracer, zone);
        add_zone_edge(tracer, row, zone, false);
    }
    add_zone_edge(tracer, row, zone, true);
}

static void add_value(struct trace *trace, uint32_t row, uint64_t time_ns, double value)
{
    trace->format->value(trace->writer, &trace->rows[row], time_ns, value);
}

static void add_instant(struct trace *trace, const struct mark *mark, enum category category,
                        const char *text)
{
    trace->format->instant(trace->writer, &trace->rows[mark->track], mark->time_ns, category, text);
}

static void on_mark(void *context, const struct mark *mark)
{
    struct tracer *tracer = context;
    if (mark->kind == MARK_MESSAGE) {
        add_instant(tracer->trace, mark, CATEGORY_MESSAGE, mark->text);
    } else if (mark->kind == MARK_PLOT && isfinite(mark->value)) {
        struct series_key key = {tracer->playback->tracks[mark->track].process, ROW_PLOT,
                                 mark->name};
        add_value(tracer->trace, series_of(tracer, key)->row, mark->time_ns, mark->value);
    } else if (mark->kind == MARK_PLOT) { // JSON has no such number, and no axis has room for it
        AUTO_FREE char *text =
            text_format("%s = %g", mark->text, isnan(mark->value) ? NAN : mark->value);
        add_instant(tracer->trace, mark, CATEGORY_PLOT, text);
    }
}

static void on_usage(void *context, const struct usage_point *point)
{
    struct tracer *tracer = context;
    const struct memory_zone *zone = &tracer->playback->memory_zones[point->zone];
    if (!point->is_inclusive && zone->own.allocations == zone->inclusive.allocations)
        return; // the same line again
    struct series_key key = {point->process, ROW_USAGE, 2 * point->zone + point->is_inclusive};
    bool is_first = hmgeti(tracer->series, key) < 0;
    uint32_t row = series_of(tracer, key)->row;
    if (is_first)
        add_value(tracer->trace, row, tracer->playback->processes[point->process].start_ns, 0);
    add_value(tracer->trace, row, point->time_ns, (double)point->bytes);
}

// Frames that several threads mark can step back in time.
static void on_frame(void *context, const struct frame_span *frame)
{
    struct tracer *tracer = context;
    uint32_t process = tracer->playback->tracks[frame->track].process;
    struct series *series =
        series_of(tracer, (struct series_key){process, ROW_FRAMES, frame->name});
    struct slice_edge edge = {frame->name, CATEGORY_FRAME, MAX(frame->start_ns, series->latest_ns)};
    trace_add_edge(tracer->trace, series->row, edge);
    edge.time_ns = series->latest_ns = MAX(edge.time_ns, frame->start_ns + frame->duration_ns);
    edge.is_end = true;
    trace_add_edge(tracer->trace, series->row, edge);
}

static bool has_failed(void *tracer)
{
    return output_stream_has_failed(((struct tracer *)tracer)->trace->out);
}

struct error *trace_zones(struct trace *trace)
{
    const struct export_job *job = trace->job;
    CLEANUP(tracer) struct tracer tracer = {trace, job->playback};
    add_tracks(&tracer);
    struct playback_listener listener = {&tracer, job->plot_step, .has_had_enough = has_failed};
    if (export_has(job, MEASURE_TIME)) {
        listener.frame = on_frame;
        listener.enter = on_enter;
        listener.leave = on_leave;
        listener.mark = trace->format->instant ? on_mark : NULL;
    }
    if (export_has(job, MEASURE_PEAK) && trace->format->value)
        listener.usage = on_usage;
    CLEANUP(playback) struct playback again = {0};
    return playback_run(&job->profile->timeline, &listener, &again);
}
