#include "analyze/gpu/gpu_match.h"

#include "base/text.h"

enum {
    MOST_NAMES_IN_PATH = 32
};

// Its parent is named by its id in the baseline.
static char *key_of(const struct gpu_event *event, uint32_t parent)
{
    return text_format("%u %d %s", parent, event->kind, event->name);
}

static uint32_t *unmatched(const struct gpu_frame *frame)
{
    uint32_t *ids = NULL;
    for (size_t i = 0; i < arrlenu(frame->events); i++)
        arrput(ids, i ? GPU_NONE : 0);
    return ids;
}

struct gpu_match gpu_match_of(const struct gpu_frame *frame, const struct gpu_frame *baseline)
{
    struct gpu_match match = {unmatched(frame), unmatched(baseline)};
    if (!baseline->events && frame->events)
        match.in_baseline[0] = GPU_NONE;
    if (!frame->events && baseline->events)
        match.in_frame[0] = GPU_NONE;

    // Namesakes form a queue, and each is taken once.
    AUTO_MAP struct name_map *first = NULL;
    sh_new_arena(first);
    shdefault(first, GPU_NONE);
    AUTO_ARRAY uint32_t *next = unmatched(baseline);
    for (size_t id = arrlenu(baseline->events); id-- > 1;) {
        AUTO_FREE char *key = key_of(&baseline->events[id], baseline->events[id].parent);
        next[id] = (uint32_t)shget(first, key);
        shput(first, key, id);
    }
    for (uint32_t id = 1; id < arrlenu(frame->events); id++) {
        const struct gpu_event *event = &frame->events[id];
        AUTO_FREE char *key = key_of(event, match.in_baseline[event->parent]);
        uint32_t other = (uint32_t)shget(first, key);
        if (other == GPU_NONE)
            continue;
        shput(first, key, next[other]);
        match.in_baseline[id] = other;
        match.in_frame[other] = id;
    }
    return match;
}

void gpu_match_cleanup(struct gpu_match *match)
{
    arrfree(match->in_baseline);
    arrfree(match->in_frame);
}

char *gpu_event_path(const struct gpu_frame *frame, uint32_t event)
{
    char *path = must_strdup(frame->events[event].name);
    for (int names = 1; frame->events[event].depth > 1 && names <= MOST_NAMES_IN_PATH; names++) {
        event = frame->events[event].parent;
        AUTO_FREE char *rest = path;
        path = text_format("%s/%s", names < MOST_NAMES_IN_PATH ? frame->events[event].name : "...",
                           rest);
    }
    return path;
}
