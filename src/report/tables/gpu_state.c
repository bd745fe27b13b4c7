// All of the state at one draw or dispatch; or for a parent, what each one in it changed.
#include "analyze/gpu/gpu_state.h"
#include "report/report.h"

static void add_rows(const struct report_job *job, uint32_t id, const struct gpu_setting *settings,
                     struct table *table)
{
    EACH (setting, settings) {
        bool is_unremarkable = job->is_for_people && setting->status == GPU_STATUS_KEPT;
        table_integer(table, id);
        table_string(table, is_unremarkable ? NULL : gpu_status_names[setting->status]);
        table_string(table, gpu_cause_names[setting->cause]);
        table_string(table, setting->key);
        if (job->is_for_people && setting->previous) // some values are too wide to have a neighbour
            table_text(table, "%s%s(was %s)", setting->value ? setting->value : "",
                       setting->value ? "  " : "", setting->previous);
        else
            table_string(table, setting->value);
        table_string(table, job->is_for_people ? NULL : setting->previous);
        table_spill(table);
    }
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    const struct gpu_frame *frame = job->gpu->frame;
    TABLE_NUMBERS(out, "event");
    TABLE_TEXTS(out, "status", "cause", "key", "value", "previous");
    uint32_t top = job->event == GPU_NONE ? 0 : job->event;
    if (!frame->events)
        return NULL;
    if (!gpu_kind_is_parent(frame->events[top].kind)) {
        AUTO_ARRAY struct gpu_setting *settings = gpu_state_at(frame, top);
        add_rows(job, top, settings, out);
        return NULL;
    }
    CLEANUP(gpu_state) struct gpu_state of_draws = {0};
    CLEANUP(gpu_state) struct gpu_state of_dispatches = {0};
    for (uint32_t id = 0; id < frame->events[top].end; id++) {
        const struct gpu_event *event = &frame->events[id];
        if (event->kind != GPU_DRAW && event->kind != GPU_DISPATCH)
            continue;
        AUTO_ARRAY struct gpu_setting *touched =
            gpu_state_advance(event->kind == GPU_DRAW ? &of_draws : &of_dispatches, event);
        if (id > top)
            add_rows(job, id, touched, out);
    }
    return NULL;
}

const struct report report_state = {
    .name = "state",
    .when_empty = "only draws and dispatches have it; --table events lists those",
    .about = SCOPE_GPU,
    .fill = fill,
};
