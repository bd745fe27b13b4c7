// effects.h: goes through a command list once, for what each step writes and what state it runs
// with.
#pragma once

#include "analyze/bindings.h"
#include "analyze/writes.h"
#include "base/output.h"

// Fills `writes` and the events' targets and pipelines, and moves the images' layouts on.
void effects_find(struct command_list *list, struct writes *writes,
                  struct item_list *state_changes);

// Its parts. Each adds to the writes, and to the event's targets.
void effects_of_transfer(struct writes *writes, const struct command *command, struct event *event);
void effects_of_rendering(struct writes *writes, const struct pass *pass);

enum pass_moment {
    AFTER_LOADING,
    IN_SUBPASS,
    AFTER_RESOLVING,
    AFTER_WHOLE_PASS,
};
// The images' layouts are to be those after the pass.
void add_pass_targets(struct command_list *list, const struct pass *pass, enum pass_moment moment,
                      uint32_t subpass, struct event *event);
// A target for each aspect of the first level, in the image's present layouts.
void add_target(struct command_list *list, struct event *event, struct image *image,
                VkFormat format, VkImageSubresourceRange range, const char *role);
