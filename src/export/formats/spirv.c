// The module of one stage of a draw or a dispatch, as the program gave it to Vulkan.
#include "base/text.h"
#include "export/exporter.h"

static struct error *write_spirv(const struct export_job *job, uint8_t **out)
{
    const struct gpu_frame *frame = &job->profile->gpu;
    const struct gpu_event *event = &frame->events[job->event];
    if (event->pipeline == GPU_NONE)
        return error_hint(error_new("event %u (%s) has no shaders", job->event, event->name),
                          "give --event the id of a draw or dispatch; `huddle report` lists them");
    const struct gpu_stage *stages = frame->pipelines[event->pipeline].stages;
    const char *wanted = job->stage ? job->stage : arrlen(stages) == 1 ? stages->name : "fragment";
    AUTO_ARRAY char **names = NULL;
    EACH (stage, stages) {
        if (stage->shader == GPU_NONE)
            continue;
        if (text_equal(stage->name, wanted)) {
            const uint8_t *code = frame->shaders[stage->shader].code;
            write_bytes(out, code, arrlenu(code));
            return NULL;
        }
        arrput(names, (char *)stage->name);
    }
    struct error *err =
        error_new("event %u (%s) has no %s shader", job->event, event->name, wanted);
    AUTO_FREE char *list = text_list(names, 8);
    return names ? error_hint(err, "choose with --stage among %s", list)
                 : error_hint(err, "its pipeline was made without SPIR-V; choose another event");
}

const struct exporter exporter_spirv = {
    .name = "spirv",
    .synonyms = (const char *const[]){"spir-v", "spv", NULL},
    .reader = "spirv-dis ",
    .is_binary = true,
    .needs_gpu = true,
    .write = write_spirv,
};
