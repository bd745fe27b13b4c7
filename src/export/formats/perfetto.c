// Perfetto's trace.proto: track events on one sequence, with interned names and categories.
//
// A trace is just its packets, one after another, and Perfetto sorts them by time.
#include "export/protobuf.h"
#include "export/trace.h"

// clang-format off
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT, PACKET_INTERNED, PACKET_FLAGS,
       PACKET_TRACK = 60 };
enum { CLEARS_INTERNED = 1, NEEDS_INTERNED };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME };
enum { ENTRY_ID = 1, ENTRY_TEXT };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3 };
enum { UNIT_BYTES = 3 };
enum { EVENT_CATEGORY_ID = 3, EVENT_ANNOTATION, EVENT_TYPE = 9, EVENT_NAME_ID, EVENT_TRACK,
       EVENT_NAME = 23, EVENT_DOUBLE = 44 };
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { ANNOTATION_BOOL = 2, ANNOTATION_NAME = 10 };
// clang-format on

struct writer {
    const struct export_job *job;
    struct output_stream *out;
    bool *is_interned;               // for each name
    uint8_t *packet, *part, *detail; // arrays: each message is built, and moved into the one before
};

static void writer_cleanup(struct writer *writer)
{
    free(writer->is_interned);
    arrfree(writer->packet);
    arrfree(writer->part);
    arrfree(writer->detail);
}

static void move_into(uint8_t **outer, unsigned field, uint8_t *inner)
{
    protobuf_nested(outer, field, inner);
    ARRAY_CLEAR(inner);
}

static void send_part(struct writer *writer, unsigned field, unsigned flags)
{
    move_into(&writer->packet, field, writer->part);
    protobuf_number(&writer->packet, PACKET_SEQUENCE, 1);
    if (flags)
        protobuf_number(&writer->packet, PACKET_FLAGS, flags);
    move_into(&writer->out->bytes, TRACE_PACKET, writer->packet);
    output_stream_drain(writer->out);
}

// Ids start at 1.
static void intern(struct writer *writer, unsigned table, uint32_t index, const char *text)
{
    protobuf_number(&writer->detail, ENTRY_ID, index + 1);
    protobuf_string(&writer->detail, ENTRY_TEXT, text);
    move_into(&writer->part, table, writer->detail);
}

// Rows have the short ones, as every event repeats them.
static uint64_t row_uuid(const struct trace_row *row)
{
    return row->number + 1;
}

static uint64_t process_uuid(uint32_t pid)
{
    return (uint64_t)pid << 32;
}

static void on_process(void *context, uint32_t pid, const char *name)
{
    struct writer *writer = context;
    protobuf_number(&writer->part, TRACK_UUID, process_uuid(pid));
    protobuf_number(&writer->detail, PROCESS_PID, pid);
    protobuf_string(&writer->detail, PROCESS_NAME, name);
    move_into(&writer->part, TRACK_PROCESS, writer->detail);
    send_part(writer, PACKET_TRACK, 0);
}

static void on_row(void *context, const struct trace_row *row, const char *name)
{
    struct writer *writer = context;
    protobuf_number(&writer->part, TRACK_UUID, row_uuid(row));
    protobuf_number(&writer->part, TRACK_PARENT, process_uuid(row->pid));
    if (row->kind == ROW_THREAD) {
        protobuf_number(&writer->detail, THREAD_PID, row->pid);
        protobuf_number(&writer->detail, THREAD_TID, row->tid);
        protobuf_string(&writer->detail, THREAD_NAME, name);
        move_into(&writer->part, TRACK_THREAD, writer->detail);
    } else {
        protobuf_string(&writer->part, TRACK_NAME, name);
    }
    if (row->kind == ROW_USAGE)
        protobuf_number(&writer->detail, COUNTER_UNIT, UNIT_BYTES);
    if (row->kind == ROW_USAGE || row->kind == ROW_PLOT)
        move_into(&writer->part, TRACK_COUNTER, writer->detail);
    send_part(writer, PACKET_TRACK, 0);
}

static void send_event(struct writer *writer, const struct trace_row *row, unsigned type,
                       uint64_t time_ns)
{
    protobuf_number(&writer->part, EVENT_TYPE, type);
    protobuf_number(&writer->part, EVENT_TRACK, row_uuid(row));
    protobuf_number(&writer->packet, PACKET_TIME, time_ns);
    send_part(writer, PACKET_EVENT, NEEDS_INTERNED);
}

static void on_edge(void *context, const struct trace_row *row, const struct slice_edge *edge)
{
    struct writer *writer = context;
    if (!writer->is_interned[edge->name]) {
        writer->is_interned[edge->name] = true;
        intern(writer, INTERNED_NAME, edge->name, writer->job->names[edge->name]);
        move_into(&writer->packet, PACKET_INTERNED, writer->part);
    }
    if (!edge->is_end) {
        protobuf_number(&writer->part, EVENT_CATEGORY_ID, edge->category + 1);
        protobuf_number(&writer->part, EVENT_NAME_ID, edge->name + 1);
    }
    if (edge->remark) {
        protobuf_string(&writer->detail, ANNOTATION_NAME, edge->remark);
        protobuf_number(&writer->detail, ANNOTATION_BOOL, true);
        move_into(&writer->part, EVENT_ANNOTATION, writer->detail);
    }
    send_event(writer, row, edge->is_end ? TYPE_END : TYPE_BEGIN, edge->time_ns);
}

static void on_instant(void *context, const struct trace_row *row, uint64_t time_ns,
                       unsigned category, const char *text)
{
    struct writer *writer = context;
    protobuf_number(&writer->part, EVENT_CATEGORY_ID, category + 1);
    protobuf_string(&writer->part, EVENT_NAME, text);
    send_event(writer, row, TYPE_INSTANT, time_ns);
}

static void on_value(void *context, const struct trace_row *row, uint64_t time_ns, double value)
{
    struct writer *writer = context;
    protobuf_double(&writer->part, EVENT_DOUBLE, value);
    send_event(writer, row, TYPE_COUNTER, time_ns);
}

static struct error *stream_perfetto(const struct export_job *job, struct output_stream *out)
{
    static const struct trace_format format = {on_process, on_row, on_edge, on_instant, on_value};
    CLEANUP(writer) struct writer writer = {job, out, must_calloc(arrlenu(job->names), 1)};
    for (unsigned category = 0; category < CATEGORIES; category++)
        intern(&writer, INTERNED_CATEGORY, category, category_name(category));
    send_part(&writer, PACKET_INTERNED, CLEARS_INTERNED);
    return trace_play(job, &format, &writer, out);
}

const struct exporter exporter_perfetto = {
    .name = "perfetto",
    .synonyms = (const char *[]){"pftrace", "perfetto-trace", NULL},
    .reader = "https://ui.perfetto.dev, to open ",
    .is_binary = true,
    .takes_zones = true,
    .needs_times = true,
    .stream = stream_perfetto,
};
