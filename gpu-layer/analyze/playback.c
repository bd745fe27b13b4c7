#include "analyze/playback.h"

#include "analyze/placeholders.h"

const char *why_whole(const struct pass *pass, bool is_for_real)
{
    if (pass && !pass->why_whole && pass->has_queries && is_for_real)
        return "it has queries of the program's, and the submit runs only once";
    return pass ? pass->why_whole : NULL;
}

uint32_t *playback_leaves(const struct command_list *list, bool is_for_real)
{
    uint32_t *leaves = NULL;
    EACH (event, list->events)
        if (why_whole(event->pass, is_for_real)
                ? event->kind == GPU_PASS
                : gpu_kind_is_work(event->kind) || event->kind == GPU_LOAD)
            arrput(leaves, (uint32_t)(event - list->events));
    return leaves;
}

static const struct device_calls *calls_of(const struct playback *playback)
{
    return &playback->replay->device->calls;
}

static void play(const struct playback *playback, const struct command *command)
{
    command->type->play(calls_of(playback), playback->commands, command->arguments);
}

// Also what earlier command buffers bound: Vulkan calls that undefined, but lavapipe relies on it.
static void bind_again(struct playback *playback)
{
    const struct step *steps = playback->command_list->steps;
    size_t kept = 0;
    EACH (index, playback->bound)
        if (steps[*index].superseded_at >= playback->step) {
            play(playback, steps[*index].command);
            playback->bound[kept++] = *index;
        }
    ARRAY_CUT(playback->bound, kept);
}

static const VkRenderingAttachmentInfo *adjusted(struct arena *arena, enum piece piece,
                                                 bool is_stencil,
                                                 const VkRenderingAttachmentInfo *attachments,
                                                 uint32_t count)
{
    VkRenderingAttachmentInfo *copies = attachments ? ARENA_COPY(arena, attachments, count) : NULL;
    EACH_OF (copy, copies, count) {
        piece_adjust_ops(piece, copy->imageLayout, is_stencil, &copy->loadOp, &copy->storeOp);
        if (piece < PIECE_LAST) {
            copy->resolveMode = VK_RESOLVE_MODE_NONE;
            copy->resolveImageView = VK_NULL_HANDLE;
        }
    }
    return copies;
}

static void begin_rendering(const struct playback *playback, enum piece piece)
{
    AUTO_ARENA struct arena arena = {0};
    VkRenderingInfo info = *rendering_info(playback->pass);
    info.flags &= ~(VkRenderingFlags)(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT |
                                      VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT);
    info.pColorAttachments =
        adjusted(&arena, piece, false, info.pColorAttachments, info.colorAttachmentCount);
    info.pDepthAttachment = adjusted(&arena, piece, false, info.pDepthAttachment, 1);
    info.pStencilAttachment = adjusted(&arena, piece, true, info.pStencilAttachment, 1);
    playback->pass->begin->type->play(calls_of(playback), playback->commands,
                                      &(struct BeginRendering){&info});
}

static void open_piece(struct playback *playback, enum piece piece)
{
    const struct pass *pass = playback->pass;
    playback->is_open = true;
    if (!pass->legacy) {
        begin_rendering(playback, piece);
        return;
    }
    VkRenderPassBeginInfo info = *pass_begin_info(pass->begin);
    if (piece != PIECE_WHOLE)
        info.renderPass = pass->pieces[piece];
    calls_of(playback)->CmdBeginRenderPass(playback->commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    for (uint32_t i = 0; i < playback->subpass; i++)
        calls_of(playback)->CmdNextSubpass(playback->commands, VK_SUBPASS_CONTENTS_INLINE);
}

static void close_piece(struct playback *playback)
{
    if (!playback->is_open)
        return;
    const struct render_pass *legacy = playback->pass->legacy;
    for (uint32_t i = playback->subpass + 1; legacy && i < legacy->subpass_count; i++)
        calls_of(playback)->CmdNextSubpass(playback->commands, VK_SUBPASS_CONTENTS_INLINE);
    play(playback, playback->pass->end);
    playback->is_open = false;
}

// Nothing orders one piece after another but a barrier.
static void continue_pass(struct playback *playback, enum piece piece)
{
    full_barrier(playback->replay->device, playback->commands);
    open_piece(playback, piece);
    if (playback->pass->has_views && piece == PIECE_MIDDLE) // it has lost all state
        bind_again(playback);
}

static bool make_pieces(struct replay_context *replay, struct pass *pass)
{
    for (enum piece piece = 0; pass->legacy && piece < PIECE_WHOLE && !replay->failure; piece++)
        if (!pass->pieces[piece]) {
            replay->failure =
                render_pass_create_piece(replay->device, pass->legacy, piece, &pass->pieces[piece]);
            replay_context_own(replay, replay->failure, VK_OBJECT_TYPE_RENDER_PASS,
                               &pass->pieces[piece]);
        }
    return !replay->failure;
}

// The events were set by commands that are left out, or by the host.
static void wait_as_barrier(const struct playback *playback, const struct command *command)
{
    const struct device_calls *calls = calls_of(playback);
    if (command->type->id == CMD_WaitEvents) {
        const struct WaitEvents *wait = ARGUMENTS(command, WaitEvents);
        calls->CmdPipelineBarrier(playback->commands, wait->srcStageMask, wait->dstStageMask, 0,
                                  wait->memoryBarrierCount, wait->pMemoryBarriers,
                                  wait->bufferMemoryBarrierCount, wait->pBufferMemoryBarriers,
                                  wait->imageMemoryBarrierCount, wait->pImageMemoryBarriers);
        return;
    }
    const struct WaitEvents2 *wait = ARGUMENTS(command, WaitEvents2);
    EACH_OF (dependency, wait->pDependencyInfos, wait->eventCount)
        KHR_OR_CORE(*calls, CmdPipelineBarrier2)(playback->commands, dependency);
}

// A condition cannot span a cut, so each command that it affects gets its own.
static void play_work(struct playback *playback, const struct step *step)
{
    enum role role = step->command->type->role;
    if (playback->pass && !playback->is_open)
        continue_pass(playback, PIECE_MIDDLE);
    bool is_conditional = step->condition && (role == ROLE_DRAW || role == ROLE_DISPATCH ||
                                              role == ROLE_CLEAR || role == ROLE_OTHER);
    if (is_conditional)
        play(playback, step->condition);
    play(playback, step->command);
    if (is_conditional)
        calls_of(playback)->CmdEndConditionalRenderingEXT(playback->commands);
}

static void play_label(struct playback *playback, const struct command *command)
{
    if (command->type->id == CMD_BeginDebugUtilsLabelEXT)
        arrput(playback->open_labels, playback->step);
    if (command->type->id == CMD_EndDebugUtilsLabelEXT && arrlen(playback->open_labels))
        (void)arrpop(playback->open_labels);
    play(playback, command);
}

static void play_step(struct playback *playback, const struct step *step)
{
    enum role role = step->command->type->role;
    switch (role) {
    case ROLE_STATE:
        arrput(playback->bound, playback->step);
        play(playback, step->command);
        break;
    case ROLE_BEGIN_PASS:
        playback->pass = step->pass;
        playback->subpass = 0;
        open_piece(playback, playback->is_cut ? PIECE_FIRST : PIECE_WHOLE);
        break;
    case ROLE_NEXT_SUBPASS:
        playback->subpass++;
        if (playback->is_open)
            calls_of(playback)->CmdNextSubpass(playback->commands, VK_SUBPASS_CONTENTS_INLINE);
        break;
    case ROLE_END_PASS:
        close_piece(playback);
        if (playback->is_cut)
            continue_pass(playback, PIECE_LAST);
        close_piece(playback);
        playback->pass = NULL;
        break;
    case ROLE_BEGIN_LABEL:
    case ROLE_END_LABEL:
    case ROLE_MARKER:
        if (playback->is_for_real)
            play_label(playback, step->command);
        break;
    case ROLE_BEGIN_QUERY:
    case ROLE_END_QUERY:
    case ROLE_QUERY:
    case ROLE_SIGNAL:
    case ROLE_WAIT:
        playback->open_queries +=
            playback->is_for_real ? (role == ROLE_BEGIN_QUERY) - (role == ROLE_END_QUERY) : 0;
        if (playback->is_for_real)
            play_work(playback, step);
        else if (role == ROLE_WAIT)
            wait_as_barrier(playback, step->command);
        break;
    case ROLE_CONDITION:
        break;
    default:
        play_work(playback, step);
    }
}

static const struct event *event_at(const struct playback *playback, size_t index)
{
    return index < arrlenu(playback->events)
               ? &playback->command_list->events[playback->events[index]]
               : NULL;
}

// Calls the hooks of the events that end or begin before this step. `edge` counts those calls.
static void pass_edges(struct playback *playback, size_t *edge)
{
    for (const struct event *event; (event = event_at(playback, *edge / 2)) && playback->commands;
         ++*edge) {
        if ((*edge % 2 ? event->end_step : event->first_step) != playback->step)
            return;
        close_piece(playback);
        (*edge % 2 ? playback->after : playback->before)(playback, *edge / 2);
    }
}

VkCommandBuffer playback_record(struct playback *playback)
{
    const struct step *steps = playback->command_list->steps;
    playback->commands = replay_context_begin(playback->replay);
    placeholders_bind(playback->replay, playback->commands);
    if (playback->commands && playback->start)
        playback->start(playback);
    size_t edge = 0;
    for (playback->step = 0; playback->commands; playback->step++) {
        pass_edges(playback, &edge);
        if (playback->step == arrlenu(steps) || !playback->commands)
            break;
        const struct step *step = &steps[playback->step];
        if (step->command->type->role == ROLE_BEGIN_PASS) {
            const struct event *next = event_at(playback, edge / 2);
            playback->is_cut = next && is_inside_pass(next) && next->pass == step->pass;
            if (playback->is_cut && !make_pieces(playback->replay, step->pass))
                break;
        }
        play_step(playback, step);
        if (playback->after_step)
            playback->after_step(playback, playback->step);
    }
    arrfree(playback->bound);
    arrfree(playback->open_labels);
    if (playback->commands)
        replay_context_end(playback->replay, playback->commands);
    return playback->replay->failure ? NULL : playback->commands;
}

bool playback_flush(struct playback *playback)
{
    if (playback->open_queries || playback->command_list->has_other_work)
        return false;
    // Mesa crashes on a label that ends in another command buffer than it began in.
    for (size_t i = 0; i < arrlenu(playback->open_labels); i++)
        calls_of(playback)->CmdEndDebugUtilsLabelEXT(playback->commands);
    replay_context_end(playback->replay, playback->commands);
    bool has_run = replay_context_run(playback->replay, playback->commands);
    replay_context_discard(playback->replay, playback->commands);
    playback->commands = has_run ? replay_context_begin(playback->replay) : NULL;
    placeholders_bind(playback->replay, playback->commands);
    if (!playback->commands)
        return false;
    bind_again(playback);
    EACH (step, playback->open_labels)
        play(playback, playback->command_list->steps[*step].command);
    return true;
}
