// Tables with a row for each event of a kind. There can be any number, so the capture is played
// once more, and the rows leave as they come.
#include "analyze/report.h"

#include <inttypes.h>
#include <math.h>

struct filling {
    const struct report_job *job;
    struct table *table;
};

static struct error *listen_to(const struct report_job *job, struct playback_listener listener,
                               struct table *out)
{
    listener.context = &(struct filling){job, out};
    listener.plot_step = job->plot_step;
    CLEANUP(playback) struct playback again = {0};
    return playback_run(&job->profile->timeline, &listener, &again);
}

// A program that is still writing its capture can have more to tell the second time.
static bool is_known_track(const struct report_job *job, uint32_t track)
{
    return track < arrlenu(job->playback->tracks);
}

static bool is_wanted_zone(const struct report_job *job, uint32_t zone)
{
    return zone < arrlenu(job->playback->memory_zones) && is_chosen(job, zone);
}

static void put_usage(void *context, const struct usage_point *point)
{
    const struct report_job *job = ((struct filling *)context)->job;
    struct table *table = ((struct filling *)context)->table;
    if (point->zone == TREE_ROOT || !is_wanted_zone(job, point->zone))
        return;
    table_string(table, subject_at(job, point->zone)->path);
    table_string(table, point->is_inclusive ? "inclusive" : "own");
    table_integer(table, point->time_ns);
    table_integer(table, point->bytes);
    table_integer(table, job->playback->processes[point->process].record->pid);
    table_spill(table);
}

static struct error *fill_usage(const struct report_job *job, struct table *out)
{
    TABLE_TEXTS(out, "zone", "series");
    TABLE_NUMBERS(out, "time_ns", "bytes", "pid");
    return listen_to(job, (struct playback_listener){.usage = put_usage}, out);
}

static void put_allocation(void *context, const struct allocation *block)
{
    const struct report_job *job = ((struct filling *)context)->job;
    struct table *table = ((struct filling *)context)->table;
    if (!is_wanted_zone(job, block->zone) || !is_known_track(job, block->track))
        return;
    table_string(table, subject_at(job, block->zone)->path);
    table_text(table, "0x%" PRIx64, block->address);
    table_integer(table, block->size);
    table_integer(table, block->start_ns);
    table_integer_if(table, !block->is_live, block->end_ns);
    table_track(table, job->playback, block->track);
    table_spill(table);
}

static struct error *fill_allocations(const struct report_job *job, struct table *out)
{
    TABLE_TEXTS(out, "zone", "address");
    TABLE_NUMBERS(out, "size", "start_ns", "end_ns", "thread", "pid");
    return listen_to(job, (struct playback_listener){.allocation = put_allocation}, out);
}

// With as many digits as it takes to read the same number back.
static void table_exact_number(struct table *table, double value)
{
    char text[32];
    int digits = 15;
    do
        snprintf(text, sizeof text, "%.*g", digits, value);
    while (digits++ < 17 && strtod(text, NULL) != value);
    table_string(table, isfinite(value) ? text : NULL);
    arrlast(table->cells).is_number = true;
}

static void put_plot(void *context, const struct mark *mark)
{
    const struct report_job *job = ((struct filling *)context)->job;
    struct table *table = ((struct filling *)context)->table;
    if (mark->kind != MARK_PLOT || !is_known_track(job, mark->track))
        return;
    table_string(table, mark->text);
    table_integer(table, mark->time_ns);
    table_exact_number(table, mark->value);
    table_track(table, job->playback, mark->track);
    table_spill(table);
}

static struct error *fill_plots(const struct report_job *job, struct table *out)
{
    TABLE_TEXTS(out, "plot");
    TABLE_NUMBERS(out, "time_ns", "value", "thread", "pid");
    return listen_to(job, (struct playback_listener){.mark = put_plot}, out);
}

static void put_message(void *context, const struct mark *mark)
{
    const struct report_job *job = ((struct filling *)context)->job;
    struct table *table = ((struct filling *)context)->table;
    if (mark->kind != MARK_MESSAGE || !is_known_track(job, mark->track))
        return;
    table_integer(table, mark->time_ns);
    table_track(table, job->playback, mark->track);
    table_string(table, mark->text);
    table_spill(table);
}

static struct error *fill_messages(const struct report_job *job, struct table *out)
{
    TABLE_NUMBERS(out, "time_ns", "thread", "pid");
    TABLE_TEXTS(out, "message");
    return listen_to(job, (struct playback_listener){.mark = put_message}, out);
}

const struct report report_usage = {
    .name = "usage",
    .when_empty = HOW_TO_GET_MEMORY,
    .about = SUBJECT_MEMORY,
    .fill = fill_usage,
};

const struct report report_allocations = {
    .name = "allocations",
    .when_empty = HOW_TO_GET_MEMORY,
    .about = SUBJECT_MEMORY,
    .fill = fill_allocations,
};

const struct report report_plots = {
    .name = "plots",
    .when_empty = "give values to HUDDLE_PLOT, and record with --mode zones",
    .about = SUBJECT_NONE,
    .fill = fill_plots,
};

const struct report report_messages = {
    .name = "messages",
    .when_empty = "give texts to HUDDLE_MESSAGE, and record with --mode zones",
    .about = SUBJECT_NONE,
    .fill = fill_messages,
};
