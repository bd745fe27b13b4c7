#include "analyze/command_list.h"

struct reader {
    struct command_list *command_list;
    const struct command *condition;
    struct pass *pass;
    bool will_resume;
    uint32_t scope;
    struct {
        uint64_t key;
        uint32_t value;
    } * latest_setters;
};

static bool selects_state(const struct command *command, const char *field)
{
    if (strcmp(field, "offset") == 0 || strcmp(field, "size") == 0)
        return command->type->id == CMD_PushConstants;
    static const char *const selectors[] = {"pipelineBindPoint", "faceMask", "layout", "stageFlags",
                                            "set"};
    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        if (strcmp(field, selectors[i]) == 0)
            return true;
    return starts_with(field, "first") || strstr(field, "Count");
}

// Two commands with the same key set the same state. 0 if that cannot be told.
static uint64_t state_key(const struct command *command)
{
    enum command_id id = command->type->id;
    bool is_known = id == CMD_BindPipeline || id == CMD_BindDescriptorSets ||
                    id == CMD_BindIndexBuffer || id == CMD_BindVertexBuffers ||
                    id == CMD_BindVertexBuffers2 || id == CMD_PushConstants ||
                    id == CMD_PushDescriptorSet ||
                    (starts_with(command->type->name, "vkCmdSet") &&
                     !strstr(command->type->name, "Descriptor"));
#ifdef VK_EXT_shader_object
    if (id == CMD_BindShadersEXT)
        return hash_bytes(id, ARGUMENTS(command, BindShadersEXT)->pStages,
                          ARGUMENTS(command, BindShadersEXT)->stageCount *
                              sizeof(VkShaderStageFlagBits));
#endif
    if (!is_known)
        return 0;
    uint64_t key = id;
    for (const struct field *field = command->type->arguments->fields; field->name; field++) {
        struct values values = field_values(field, command->arguments);
        uint64_t part = field->is_pointer ? values.count
                        : selects_state(command, field->name)
                            ? value_bits(field->type, values.first)
                            : 0;
        key = hash_bytes(key, &part, sizeof part);
    }
    const struct PushDescriptorSet *push = ARGUMENTS(command, PushDescriptorSet);
    if (id == CMD_PushDescriptorSet)
        EACH_OF (write, push->pDescriptorWrites, push->descriptorWriteCount)
            key =
                hash_bytes(key, &write->dstBinding, 3 * sizeof(uint32_t)); // with element and count
    return key;
}

static void note_state(struct reader *reader, uint32_t at)
{
    uint64_t key = state_key(reader->command_list->steps[at].command);
    if (key && hmgeti(reader->latest_setters, key) >= 0)
        reader->command_list->steps[hmget(reader->latest_setters, key)].superseded_at = at;
    hmput(reader->latest_setters, key, at);
}

static void note_attachments(struct pass *pass, const VkRenderingAttachmentInfo *all,
                             uint32_t count)
{
    EACH_OF (attachment, all, count)
        if (attachment->imageView) {
            pass->clears |= attachment->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR;
            pass->resolves |= attachment->resolveMode && attachment->resolveImageView;
        }
}

static void begin_pass(struct reader *reader, const struct command *command)
{
    struct pass *pass = reader->pass = ARENA_NEW(&reader->command_list->arena, struct pass, 1);
    const VkRenderPassBeginInfo *info = pass_begin_info(command);
    pass->begin = command;
    pass->legacy = info ? FIND(reader->command_list->device, RENDER_PASS, info->renderPass) : NULL;
    if (pass->legacy) {
        pass->why_whole = pass->legacy->why_whole;
        pass->clears = pass->legacy->has_clears;
        pass->resolves = pass->legacy->has_resolves;
    } else if (!info) {
        const VkRenderingInfo *rendering = rendering_info(pass);
        note_attachments(pass, rendering->pColorAttachments, rendering->colorAttachmentCount);
        note_attachments(pass, rendering->pDepthAttachment, 1);
        note_attachments(pass, rendering->pStencilAttachment, 1);
    } else {
        reader->command_list->lacks = command->type->name;
        return;
    }
    pass->has_views = pass_view_mask(pass, 0);
}

static void note_limits(struct reader *reader, const struct command *command)
{
    enum role role = command->type->role;
    struct command_list *list = reader->command_list;
    struct pass *pass = reader->pass;
    list->has_queries |= role == ROLE_BEGIN_QUERY;
    list->has_other_work |= role == ROLE_OTHER;
    list->has_mesh_draws |= role == ROLE_DRAW && strstr(command->type->name, "Mesh");
    if (!pass)
        return;
    pass->has_queries |= role == ROLE_BEGIN_QUERY;
    if (role == ROLE_FEEDBACK)
        pass->why_whole = "it uses transform feedback";
    if (role == ROLE_OTHER || role == ROLE_WAIT)
        pass->why_whole = arena_format(&list->arena, "it has a %s", command->type->name);
}

static void read_command(struct reader *reader, const struct command *command, uint32_t thread)
{
    enum role role = command->type->role;
    if (command->type->id == CMD_BeginRendering) {
        VkRenderingFlags flags = ARGUMENTS(command, BeginRendering)->pRenderingInfo->flags;
        reader->will_resume = flags & VK_RENDERING_SUSPENDING_BIT;
        if (flags & VK_RENDERING_RESUMING_BIT)
            return;
    }
    if (role == ROLE_END_PASS && reader->will_resume)
        return;
    if (role == ROLE_BEGIN_PASS)
        begin_pass(reader, command);
    if (role == ROLE_CONDITION)
        reader->condition = command->type->id == CMD_BeginConditionalRenderingEXT ? command : NULL;
    note_limits(reader, command);

    struct step step = {command, reader->condition, reader->pass, thread, reader->scope, NONE, 0,
                        NONE};
    arrput(reader->command_list->steps, step);
    if (role == ROLE_STATE)
        note_state(reader, (uint32_t)arrlen(reader->command_list->steps) - 1);
    if (role == ROLE_END_PASS && reader->pass)
        reader->pass->end = command;
    if (role == ROLE_END_PASS)
        reader->pass = NULL;
}

static void read_buffer(struct reader *reader, VkCommandBuffer handle)
{
    struct command_list *list = reader->command_list;
    const struct recording *recording = FIND(list->device, COMMAND_BUFFER, handle);
    if (!recording || recording->lacks) {
        list->lacks = recording ? recording->lacks : "command buffer that huddle did not see";
        return;
    }
    uint32_t first_step = (uint32_t)arrlen(list->steps);
    reader->scope++;
    for (const struct command *command = recording->first; command; command = command->next) {
        const struct ExecuteCommands *execute = ARGUMENTS(command, ExecuteCommands);
        if (command->type->role != ROLE_EXECUTE)
            read_command(reader, command, recording->thread);
        else
            EACH_OF (secondary, execute->pCommandBuffers, execute->commandBufferCount)
                read_buffer(reader, *secondary);
    }
    reader->scope++;
    arrput(list->spans, ((struct span){recording, first_step, (uint32_t)arrlen(list->steps)}));
}

void command_list_read(struct command_list *list, const VkCommandBuffer *buffers)
{
    struct reader reader = {list};
    EACH (buffer, buffers)
        read_buffer(&reader, *buffer);
    hmfree(reader.latest_setters);
    if (reader.pass && !list->lacks)
        list->lacks = "pass that does not end";
    if (list->lacks) {
        arrfree(list->steps);
        arrfree(list->spans);
    }
}

void command_list_free(struct command_list *list)
{
    EACH (event, list->events)
        arrfree(event->targets);
    arrfree(list->events);
    arrfree(list->steps);
    arrfree(list->spans);
    arena_free(&list->arena);
}
