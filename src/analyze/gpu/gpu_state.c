#include "analyze/gpu/gpu_state.h"

const char *const gpu_status_names[] = {"kept", "changed", "removed", "set again"};

static struct gpu_setting *setting_with_key(struct gpu_state *state, const char *key)
{
    if (name_map_add(&state->index, key))
        arrput(state->settings, (struct gpu_setting){key});
    return &state->settings[shgeti(state->index, key)];
}

struct gpu_setting *gpu_state_advance(struct gpu_state *state, const struct gpu_event *event)
{
    static const enum gpu_status statuses[] = {[GPU_CHANGED] = GPU_STATUS_CHANGED,
                                               [GPU_REMOVED] = GPU_STATUS_REMOVED,
                                               [GPU_SET_AGAIN] = GPU_STATUS_SET_AGAIN};
    struct gpu_setting *touched = NULL;
    EACH (change, event->changes) {
        struct gpu_setting *kept = setting_with_key(state, change->key), setting = *kept;
        if (change->change != GPU_SET_AGAIN) {
            setting.previous = kept->value;
            setting.value = kept->value = change->change == GPU_REMOVED ? NULL : change->value;
        }
        setting.cause = kept->cause = change->cause;
        setting.status = statuses[change->change];
        arrput(touched, setting);
    }
    return touched;
}

void gpu_state_cleanup(struct gpu_state *state)
{
    arrfree(state->settings);
    shfree(state->index);
}

struct gpu_setting *gpu_state_at(const struct gpu_frame *frame, uint32_t event)
{
    enum gpu_kind kind = frame->events[event].kind;
    if (kind != GPU_DRAW && kind != GPU_DISPATCH)
        return NULL;
    CLEANUP(gpu_state) struct gpu_state state = {0};
    AUTO_ARRAY struct gpu_setting *touched = NULL;
    for (uint32_t id = 0; id <= event; id++) {
        if (frame->events[id].kind == kind) {
            arrfree(touched);
            touched = gpu_state_advance(&state, &frame->events[id]);
        }
    }
    EACH (setting, touched)
        *setting_with_key(&state, setting->key) = *setting;

    struct gpu_setting *all = NULL;
    for (enum gpu_cause cause = 0; cause < GPU_CAUSES; cause++)
        EACH (setting, state.settings)
            if (setting->cause == cause &&
                (setting->value || setting->status == GPU_STATUS_REMOVED))
                arrput(all, *setting);
    return all;
}
