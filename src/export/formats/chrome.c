// Chrome's trace event JSON, an event a line.
//
// A slice is a "B" and an "E" rather than one "X": a reader that adds a duration to a start, in
// floating point, can find that a child ends after its parent.
#include "base/json_writer.h"
#include "export/trace.h"

struct writer {
    const struct export_job *job;
    struct output_stream *out;
    const char *separator;
    char **row_names; // array
};

// Leaves the object open.
static uint8_t **begin_event(struct writer *writer, const char *phase, uint32_t pid,
                             const char *name)
{
    output_stream_drain(writer->out);
    uint8_t **out = &writer->out->bytes;
    put_raw(out, writer->separator);
    writer->separator = ",\n";
    put_text(out, "{\"ph\":", phase);
    put_text(out, ",\"name\":", name);
    put_integer(out, ",\"pid\":", pid);
    return out;
}

static void put_place(uint8_t **out, const struct trace_row *row, unsigned category,
                      uint64_t time_ns)
{
    put_integer(out, ",\"tid\":", row->tid);
    put_text(out, ",\"cat\":", category_name(category));
    put_thousandths(out, ",\"ts\":", time_ns);
}

static void put_name(struct writer *writer, const char *kind, uint32_t pid, uint32_t tid,
                     const char *name)
{
    uint8_t **out = begin_event(writer, "M", pid, kind);
    put_integer(out, ",\"tid\":", tid);
    put_text(out, ",\"args\":{\"name\":", name);
    put_raw(out, "}}");
}

static void on_process(void *writer, uint32_t pid, const char *name)
{
    put_name(writer, "process_name", pid, 0, name);
}

static void on_row(void *context, const struct trace_row *row, const char *name)
{
    struct writer *writer = context;
    arrput(writer->row_names, must_strdup(name));
    if (row->kind == ROW_THREAD || row->kind == ROW_FIBER || row->kind == ROW_FRAMES)
        put_name(writer, "thread_name", row->pid, row->tid, name);
}

static void on_edge(void *context, const struct trace_row *row, const struct slice_edge *edge)
{
    static const char *const phases[2][2] = {{"B", "E"}, {"b", "e"}};
    struct writer *writer = context;
    bool is_async = row->kind == ROW_SPANS;
    uint8_t **out = begin_event(writer, phases[is_async][edge->is_end], row->pid,
                                writer->job->names[edge->name]);
    put_place(out, row, edge->category, edge->time_ns);
    if (is_async)
        put_integer(out, ",\"id\":", row->tid);
    if (edge->remark) {
        put_text(out, ",\"args\":{", edge->remark);
        put_raw(out, ":true}");
    }
    put_raw(out, "}");
}

static void on_instant(void *writer, const struct trace_row *row, uint64_t time_ns,
                       unsigned category, const char *text)
{
    uint8_t **out = begin_event(writer, "i", row->pid, text);
    put_place(out, row, category, time_ns);
    put_raw(out, ",\"s\":\"t\"}");
}

static void on_value(void *context, const struct trace_row *row, uint64_t time_ns, double value)
{
    struct writer *writer = context;
    uint8_t **out = begin_event(writer, "C", row->pid, writer->row_names[row->number]);
    put_thousandths(out, ",\"tid\":0,\"ts\":", time_ns);
    put_finite(out,
               row->kind == ROW_USAGE ? ",\"args\":{\"bytes\":" : ",\"args\":{\"value\":", value);
    put_raw(out, "}}");
}

static struct error *stream_chrome(const struct export_job *job, struct output_stream *out)
{
    static const struct trace_format format = {on_process, on_row, on_edge, on_instant, on_value};
    struct writer writer = {job, out, "\n"};
    put_raw(&out->bytes, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    struct error *err = trace_play(job, &format, &writer, out);
    put_raw(&out->bytes, "\n]}\n");
    strings_cleanup(&writer.row_names);
    return err;
}

const struct exporter exporter_chrome = {
    .name = "chrome",
    .synonyms = (const char *[]){"chrome-json", "chrome-trace", "trace-event", "json", NULL},
    .reader = "https://ui.perfetto.dev or chrome://tracing, to open ",
    .takes_zones = true,
    .needs_times = true,
    .stream = stream_chrome,
};
