// command_list.h: one submit as a flat list of steps, and the tree of events over them.
//
// Secondary command buffers are inlined and suspended passes are joined, so the steps can be
// played into a single command buffer.
#pragma once

#include "analyze/pieces.h"
#include "protocol.h"
#include "track/layouts.h"
#include "track/pipelines.h"

// What is to be pictured after an event.
struct target {
    struct image *image;
    VkFormat format;               // of the view
    VkImageSubresourceRange range; // one aspect of one level; a 3D image's layers are its slices
    struct layouts layouts;        // just then
    const char *role;
};

struct pass {
    const struct command *begin, *end;
    const struct render_pass *legacy; // NULL for dynamic rendering
    const char *why_whole;            // it cannot be cut; or NULL
    bool has_queries;                 // of the program's, which a cut would end
    bool has_views;
    bool clears, resolves;            // any of its attachments
    VkRenderPass pieces[PIECE_WHOLE]; // made when they are first needed
};

struct step {
    const struct command *command;
    const struct command *condition; // the vkCmdBeginConditionalRenderingEXT over it, or NULL
    struct pass *pass;               // that it begins, ends or is in
    uint32_t thread;
    uint32_t scope;         // no bound state lasts from one into the next
    uint32_t superseded_at; // for state: the step from which it no longer matters
    uint32_t first_event;   // how many events began before it
    uint32_t leaf;          // its own event, or NONE
};

struct event {
    enum gpu_kind kind;
    uint32_t parent, depth;
    uint32_t first_step, end_step;
    const char *name, *arguments;
    struct pass *pass; // that it is, or is in
    uint32_t thread, pipeline;
    uint64_t pixels;
    struct target *targets; // array
};

// One execution of a command buffer.
struct span {
    const struct recording *recording;
    uint32_t first_step, end_step;
};

struct command_list {
    struct device *device;
    struct step *steps;   // array
    struct event *events; // array: the submit is the first
    struct span *spans;   // array
    uint32_t first_id;    // of its events in the capture
    const char *lacks;    // a command that could not be copied, or NULL
    bool has_queries, has_mesh_draws, has_other_work;
    struct arena arena;
};

void command_list_read(struct command_list *list,
                       const VkCommandBuffer *buffers); // an array
// `labels` is an array of those that are open as it starts.
void command_list_build_tree(struct command_list *list, const char *name, const char *const *labels,
                             size_t queue_label_count);
void command_list_free(struct command_list *list);

static inline bool is_inside_pass(const struct event *event)
{
    return event->pass && event->kind != GPU_PASS;
}

static inline const VkRenderingInfo *rendering_info(const struct pass *pass)
{
    return ARGUMENTS(pass->begin, BeginRendering)->pRenderingInfo;
}

static inline uint32_t pass_view_mask(const struct pass *pass, uint32_t subpass)
{
    return pass->legacy ? pass->legacy->subpasses[subpass].view_mask
                        : rendering_info(pass)->viewMask;
}
