// The events of a GPU frame beside those of a baseline, the largest change of duration first.
#include "analyze/gpu/gpu_match.h"
#include "report/report.h"

struct side {
    const struct gpu_metrics *metrics;
    uint32_t id; // GPU_NONE on the side that lacks it
};

struct change {
    struct side before, after;
    uint64_t size;
};

struct metric {
    bool is_known;
    uint64_t value;
};

// People see the first three.
static const struct {
    const char *name, *title;
    enum unit unit;
} columns[] = {
    {"duration_ns", "duration", UNIT_NS},
    {"draws", "draws"},
    {"pixels_drawn", "pixels"},
    {"children_ns", NULL, UNIT_NS},
    {"pipelined_ns", NULL, UNIT_NS},
    {"rolls"},
    {"vertices"},
    {GPU_SAMPLES_PASSED},
    {"fragment_invocations"},
    {"compute_invocations"},
};

static struct metric metric_named(struct side side, const char *name)
{
    if (side.id == GPU_NONE)
        return (struct metric){false};
    const struct gpu_event_metrics *own = &side.metrics->events[side.id];
    if (text_equal(name, "duration_ns"))
        return (struct metric){own->duration.runs, own->duration.median_ns};
    if (text_equal(name, "children_ns"))
        return (struct metric){own->has_children_ns, own->children_ns};
    if (text_equal(name, "pipelined_ns"))
        return (struct metric){own->pipelined.runs, own->pipelined.median_ns};
    if (TEXT_IS_ANY(name, "draws", "rolls"))
        return (struct metric){true, text_equal(name, "draws") ? own->draws : own->rolls};
    double value = gpu_value(side.metrics, side.id, gpu_measure_named(side.metrics, name));
    bool is_known = value >= 0 && value < 0x1p63;
    return (struct metric){is_known, is_known ? (uint64_t)value : 0};
}

// A metric that was not measured is not zero, but one of an event that is not there is.
static bool has_both(const struct change *change, struct metric before, struct metric after)
{
    return (before.is_known || change->before.id == GPU_NONE) &&
           (after.is_known || change->after.id == GPU_NONE);
}

static struct side present_side(const struct change *change)
{
    return change->after.id != GPU_NONE ? change->after : change->before;
}

static int largest_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    return a->after.id != b->after.id ? COMPARE(a->after.id, b->after.id)
                                      : COMPARE(a->before.id, b->before.id);
}

static void add_change(struct change **changes, struct change change)
{
    struct side side = present_side(&change);
    struct metric before = metric_named(change.before, "duration_ns");
    struct metric after = metric_named(change.after, "duration_ns");
    if (has_both(&change, before, after))
        change.size = MAX(before.value, after.value) - MIN(before.value, after.value);
    if (side.metrics->frame->events[side.id].kind != GPU_STATE)
        arrput(*changes, change);
}

static struct change *changes_of(const struct report_job *job, const struct gpu_metrics *baseline)
{
    struct change *changes = NULL;
    CLEANUP(gpu_match) struct gpu_match match = gpu_match_of(job->gpu->frame, baseline->frame);
    EACH_CHOSEN_EVENT (id, job)
        add_change(&changes, (struct change){{baseline, match.in_baseline[id]}, {job->gpu, id}});
    uint32_t top = job->event == GPU_NONE ? 0 : match.in_baseline[job->event];
    uint32_t end = top < arrlenu(baseline->events) ? baseline->frame->events[top].end : 0;
    for (uint32_t id = top; id < end; id++)
        if (match.in_frame[id] == GPU_NONE)
            add_change(&changes, (struct change){{baseline, id}, {job->gpu, GPU_NONE}});
    SORT(changes, largest_first);
    return changes;
}

// Whether every run of one side was quicker than every run of the other.
static const char *verdict_of(const struct change *change)
{
    if (change->before.id == GPU_NONE || change->after.id == GPU_NONE)
        return NULL;
    const struct gpu_time *before = &change->before.metrics->events[change->before.id].duration;
    const struct gpu_time *after = &change->after.metrics->events[change->after.id].duration;
    if (before->runs < 3 || after->runs < 3)
        return NULL;
    return after->max_ns < before->min_ns   ? "faster"
           : after->min_ns > before->max_ns ? "slower"
                                            : NULL;
}

// Three cells: before, after and the change.
static void table_change(struct table *table, const struct change *change, size_t column)
{
    struct metric before = metric_named(change->before, columns[column].name);
    struct metric after = metric_named(change->after, columns[column].name);
    table_metric_if(table, before.is_known, columns[column].unit, before.value);
    table_metric_if(table, after.is_known, columns[column].unit, after.value);
    if (has_both(change, before, after))
        table_difference(table, columns[column].unit, before.value, after.value);
    else
        table_empty(table);
}

static void add_columns(struct table *table, size_t count, bool is_for_people)
{
    TABLE_NUMBERS(table, is_for_people ? "old id" : "baseline_id", "id");
    for (size_t i = 0; i < count; i++) {
        const char *name = is_for_people ? columns[i].title : columns[i].name;
        AUTO_FREE char *before = text_format(is_for_people ? "old %s" : "baseline_%s", name);
        AUTO_FREE char *after = text_format(is_for_people ? "new %s" : "%s", name);
        AUTO_FREE char *change = text_format("change_%s", name);
        TABLE_NUMBERS(table, before, after, is_for_people ? "change" : change);
    }
    TABLE_TEXTS(table, is_for_people ? "every run" : "every_run",
                is_for_people ? "only in" : "only_in", "kind", "name", "path");
}

void fill_gpu_changes(const struct report_job *job, const struct report_job *baseline,
                      struct table *out)
{
    size_t count = job->is_for_people ? 3 : COUNT_OF(columns);
    add_columns(out, count, job->is_for_people);
    AUTO_ARRAY struct change *changes = changes_of(job, baseline->gpu);
    EACH (change, changes) {
        bool was_there = change->before.id != GPU_NONE, is_there = change->after.id != GPU_NONE;
        table_integer_if(out, was_there, change->before.id);
        table_integer_if(out, is_there, change->after.id);
        for (size_t i = 0; i < count; i++)
            table_change(out, change, i);
        struct side side = present_side(change);
        const struct gpu_event *event = &side.metrics->frame->events[side.id];
        AUTO_FREE char *path = gpu_event_path(side.metrics->frame, side.id);
        table_string(out, verdict_of(change));
        table_string(out, !was_there ? "new" : !is_there ? "baseline" : NULL);
        table_string(out, gpu_kind_names[event->kind]);
        table_string(out, job->is_for_people ? NULL : event->name);
        table_string(out, path);
        table_spill(out);
    }
}
