// Labels need not nest with passes or submits, but events must. A label that is open at the end of
// a pass is closed there and opened again after it. One that ends within a pass that began inside
// it lasts to the end of that pass.
#include "analyze/command_list.h"

struct open_label {
    const char *name;
    uint32_t event; // NONE while it waits to be opened again
};

struct builder {
    struct command_list *command_list;
    uint32_t at;               // the step
    uint32_t open;             // the innermost event that is open
    struct open_label *labels; // array
    size_t fixed_labels;       // the queue's own, which no command can end
    uint32_t subpass;
};

static struct event *add_event(struct builder *builder, enum gpu_kind kind, const char *name)
{
    struct command_list *list = builder->command_list;
    const struct step *step = &list->steps[builder->at];
    const struct event *parent = &list->events[builder->open];
    struct event event = {kind,
                          builder->open,
                          parent->depth + 1,
                          builder->at,
                          builder->at + 1,
                          name,
                          "",
                          kind == GPU_PASS ? step->pass : parent->pass,
                          step->thread,
                          .pixels = parent->pixels};
    arrput(list->events, event);
    if (gpu_kind_is_parent(event.kind))
        builder->open = (uint32_t)arrlen(list->events) - 1;
    else
        list->steps[builder->at].leaf = (uint32_t)arrlen(list->events) - 1;
    return &arrlast(list->events);
}

static void add_command(struct builder *builder, enum gpu_kind kind, const char *name)
{
    const struct command *command = builder->command_list->steps[builder->at].command;
    AUTO_ARRAY char *text = NULL;
    describe(builder->command_list->device, command->type->arguments, command->arguments, &text);
    add_event(builder, kind, name ? name : command->type->name)->arguments =
        arena_text(&builder->command_list->arena, text);
}

static void reopen_labels(struct builder *builder)
{
    EACH (label, builder->labels)
        if (label->event == NONE) {
            add_event(builder, GPU_LABEL, label->name);
            label->event = builder->open;
        }
}

static void close_event(struct builder *builder, uint32_t end_step)
{
    struct event *event = &builder->command_list->events[builder->open];
    EACH (label, builder->labels)
        if (label->event == builder->open)
            label->event = NONE;
    event->end_step = end_step;
    builder->open = event->parent;
}

static bool is_in_label(const struct builder *builder)
{
    return builder->command_list->events[builder->open].kind == GPU_LABEL;
}

static bool label_has_ended(const struct builder *builder)
{
    EACH (label, builder->labels)
        if (label->event == builder->open)
            return false;
    return true;
}

static void close_labels(struct builder *builder, bool only_ended, uint32_t end_step)
{
    while (is_in_label(builder) && (!only_ended || label_has_ended(builder)))
        close_event(builder, end_step);
}

static void begin_subpass(struct builder *builder, const struct pass *pass, uint32_t index)
{
    builder->subpass = index;
    if (pass->legacy && pass->legacy->subpass_count > 1) {
        const char *name = arena_format(&builder->command_list->arena, "Subpass %u", index);
        add_event(builder, GPU_SUBPASS, name)->first_step++;
    }
}

static void end_subpass(struct builder *builder)
{
    close_labels(builder, false, builder->at);
    if (builder->command_list->events[builder->open].kind == GPU_SUBPASS)
        close_event(builder, builder->at);
}

static void begin_pass(struct builder *builder, const struct pass *pass)
{
    struct command_list *list = builder->command_list;
    reopen_labels(builder);
    add_command(builder, GPU_PASS,
                pass->legacy ? object_name(list->device, &pass->legacy->object, &list->arena)
                             : NULL);
    VkRect2D area =
        pass->legacy ? pass_begin_info(pass->begin)->renderArea : rendering_info(pass)->renderArea;
    arrlast(list->events).pixels = (uint64_t)area.extent.width * area.extent.height *
                                   (uint64_t)MAX(__builtin_popcount(pass_view_mask(pass, 0)), 1);
    add_event(builder, pass->clears ? GPU_CLEAR : GPU_LOAD,
              pass->clears ? "Clear attachments" : "Load attachments");
    begin_subpass(builder, pass, 0);
}

static void end_pass(struct builder *builder, const struct pass *pass)
{
    end_subpass(builder);
    if (pass->resolves)
        add_event(builder, GPU_RESOLVE, "Resolve attachments");
    close_event(builder, builder->at + 1);
    close_labels(builder, true, builder->at + 1);
}

static enum gpu_kind leaf_kind(enum role role)
{
    switch (role) {
    case ROLE_DRAW:
        return GPU_DRAW;
    case ROLE_DISPATCH:
        return GPU_DISPATCH;
    case ROLE_COPY:
        return GPU_COPY;
    case ROLE_CLEAR:
        return GPU_CLEAR;
    case ROLE_RESOLVE:
        return GPU_RESOLVE;
    case ROLE_OTHER:
        return GPU_OTHER_WORK;
    case ROLE_BARRIER:
    case ROLE_WAIT:
        return GPU_BARRIER;
    default:
        return GPU_STATE;
    }
}

static void add_step(struct builder *builder, const struct step *step)
{
    struct command_list *list = builder->command_list;
    enum role role = step->command->type->role;
    if (role == ROLE_BEGIN_PASS) {
        begin_pass(builder, step->pass);
    } else if (role == ROLE_NEXT_SUBPASS) {
        end_subpass(builder);
        begin_subpass(builder, step->pass, builder->subpass + 1);
    } else if (role == ROLE_END_PASS) {
        end_pass(builder, step->pass);
    } else if (role == ROLE_END_LABEL) {
        if (arrlenu(builder->labels) > builder->fixed_labels)
            (void)arrpop(builder->labels);
        close_labels(builder, true, builder->at + 1);
    } else if (role == ROLE_BEGIN_LABEL) {
        struct open_label label = {arena_text(&list->arena, label_name(step->command)), NONE};
        if (arrlen(builder->labels) >= MOST_LABELS)
            label.event = 0; // too deep to show, but it has an end
        arrput(builder->labels, label);
        reopen_labels(builder);
    } else {
        reopen_labels(builder);
        if (role == ROLE_MARKER)
            add_event(builder, GPU_MARKER, arena_text(&list->arena, label_name(step->command)));
        else
            add_command(builder, leaf_kind(role), NULL);
    }
}

void command_list_build_tree(struct command_list *list, const char *name, const char *const *labels,
                             size_t queue_label_count)
{
    uint32_t count = (uint32_t)arrlen(list->steps);
    arrput(list->events,
           ((struct event){GPU_SUBMIT, NONE, 0, 0, count, name, "", .thread = thread_id()}));
    struct builder builder = {list, .fixed_labels = queue_label_count};
    EACH (label, labels)
        arrput(builder.labels, ((struct open_label){arena_text(&list->arena, *label), NONE}));
    for (; builder.at < count; builder.at++) {
        list->steps[builder.at].first_event = (uint32_t)arrlen(list->events);
        add_step(&builder, &list->steps[builder.at]);
    }
    close_labels(&builder, false, count);
    arrfree(builder.labels);
}
