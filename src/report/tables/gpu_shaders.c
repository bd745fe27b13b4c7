// A row for each stage of each pipeline that was used. For one event, it has their texts too.
#include "analyze/gpu/gpu_shaders.h"
#include "base/terminal.h"
#include "report/report.h"

struct use {
    uint64_t events, ns;
    bool is_timed;
};

static const struct gpu_shader *shader_of(const struct gpu_frame *frame,
                                          const struct gpu_stage *stage)
{
    static const struct gpu_shader unknown;
    return stage->shader == GPU_NONE ? &unknown : &frame->shaders[stage->shader];
}

static const char *text_titled(const struct gpu_shader *shader, const char *title)
{
    EACH (text, shader->texts)
        if (text_equal(text->title, title))
            return text->text;
    return NULL;
}

static void add_texts(const struct gpu_pipeline *pipeline, const struct gpu_shader *shader,
                      const struct gpu_source *sources, struct table *table)
{
    AUTO_FREE char *source = NULL;
    EACH (part, sources)
        text_append(&source, "%s", part->text);
    AUTO_FREE char *machine_code = NULL;
    EACH (text, pipeline->texts)
        text_append(&machine_code, "%s\n%s\n", text->title, text->text);
    table_string(table, source);
    table_string(table, text_titled(shader, GPU_DISASSEMBLY));
    table_string(table, text_titled(shader, GPU_DECOMPILED));
    table_string(table, machine_code);
}

static void add_rows(const struct gpu_frame *frame, uint32_t id, struct use use, bool has_texts,
                     struct table *table)
{
    const struct gpu_pipeline *pipeline = &frame->pipelines[id];
    EACH (stage, pipeline->stages) {
        const struct gpu_shader *shader = shader_of(frame, stage);
        CLEANUP(gpu_sources) struct gpu_source *sources = gpu_shader_sources(shader);
        AUTO_FREE char *files = NULL;
        EACH (source, sources)
            text_append(&files, "%s%s", files ? ", " : "",
                        *source->file ? source->file : "[unnamed]");
        table_integer(table, id);
        table_integer(table, use.events);
        table_metric_if(table, use.is_timed, UNIT_NS, use.ns);
        table_integer_if(table, stage->shader != GPU_NONE, stage->shader);
        table_metric(table, UNIT_BYTES, arrlenu(shader->code));
        table_string(table, stage->name);
        table_string(table, stage->entry_point);
        table_string(table, pipeline->name);
        table_string(table, files);
        if (has_texts)
            add_texts(pipeline, shader, sources, table);
    }
}

// As a table of one column, which sees to what a line may hold.
static void list_lines(struct table *table, const char *owner, const char *title, const char *text)
{
    table_break(table);
    AUTO_FREE char *heading = text_format("%s: %s", owner, title);
    TABLE_TEXTS(table, heading);
    AUTO_FREE char *copy = must_strdup(text);
    for (char *at = copy; (at = strpbrk(at, "\t\r"));)
        *at = ' ';
    for (char *rest = copy; rest && *rest;)
        table_string(table, strsep(&rest, "\n"));
}

static void list_texts(const struct gpu_frame *frame, const struct gpu_pipeline *pipeline,
                       struct table *table)
{
    EACH (stage, pipeline->stages) {
        const struct gpu_shader *shader = shader_of(frame, stage);
        CLEANUP(gpu_sources) struct gpu_source *sources = gpu_shader_sources(shader);
        EACH (source, sources)
            list_lines(table, stage->name, *source->file ? source->file : "source", source->text);
        EACH (text, shader->texts)
            list_lines(table, stage->name, text->title, text->text);
    }
    EACH (text, pipeline->texts)
        list_lines(table, "driver", text->title, text->text);
}

static const struct gpu_pipeline *chosen_pipeline(const struct report_job *job)
{
    const struct gpu_frame *frame = job->gpu->frame;
    uint32_t id = job->event == GPU_NONE ? GPU_NONE : frame->events[job->event].pipeline;
    return id == GPU_NONE ? NULL : &frame->pipelines[id];
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    const struct gpu_frame *frame = job->gpu->frame;
    AUTO_FREE struct use *uses = must_calloc(arrlenu(frame->pipelines), sizeof *uses);
    EACH_CHOSEN_EVENT (id, job) {
        const struct gpu_event *event = &frame->events[id];
        if (event->pipeline == GPU_NONE || (!gpu_kind_is_work(event->kind) && id != job->event))
            continue;
        const struct gpu_time *duration = &job->gpu->events[id].duration;
        struct use *use = &uses[event->pipeline];
        use->events++;
        use->is_timed |= duration->runs > 0;
        count_add(&use->ns, duration->median_ns);
    }
    const struct gpu_pipeline *chosen = chosen_pipeline(job);
    bool has_texts = chosen && !job->is_for_people;
    TABLE_NUMBERS(out, "pipeline", "events", job->is_for_people ? "duration" : "duration_ns",
                  "shader", "bytes");
    TABLE_TEXTS(out, "stage", "entry_point", "name", "files");
    if (has_texts)
        TABLE_TEXTS(out, "source", "disassembly", "decompiled", "machine_code");
    for (uint32_t id = 0; id < arrlenu(frame->pipelines); id++)
        if (uses[id].events)
            add_rows(frame, id, uses[id], has_texts, out);
    if (chosen && job->is_for_people)
        list_texts(frame, chosen, out);
    return NULL;
}

static void remark(const struct report_job *job)
{
    const struct gpu_pipeline *chosen = chosen_pipeline(job);
    if (!chosen) {
        if (job->is_for_people && job->gpu->frame->shaders)
            say("for their source and disassembly, add --event with the id of a draw or dispatch");
        return;
    }
    bool lacks_source = false, lacks_texts = false;
    EACH (stage, chosen->stages) {
        const struct gpu_shader *shader = shader_of(job->gpu->frame, stage);
        CLEANUP(gpu_sources) struct gpu_source *sources = gpu_shader_sources(shader);
        lacks_source |= !sources;
        lacks_texts |= shader->code && !shader->texts;
    }
    if (lacks_source)
        say("for a shader's source, " HOW_TO_GET_SHADER_SOURCE);
    if (lacks_texts)
        say("for its disassembly, " HOW_TO_GET_DISASSEMBLY);
}

const struct report report_shaders = {
    .name = "shaders",
    .when_empty = "only draws and dispatches have them; --table events lists those",
    .about = SCOPE_GPU,
    .fill = fill,
    .remark = remark,
};
