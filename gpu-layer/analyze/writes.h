// writes.h: all that a submit can change, so that it can be run again.
#pragma once

#include "analyze/command_list.h"

struct touched_image {
    struct image *key;
    VkImageLayout *before; // of each subresource
    bool *is_written;
};

struct written_range {
    struct buffer *buffer;
    VkDeviceSize start, end;
};

struct writes {
    struct command_list *command_list;
    struct touched_image *images; // a map
    struct written_range *ranges; // array
    const char *why_once;         // it cannot be run again; or NULL
};

// Also moves the image's own record of its layouts on.
void writes_add_transition(struct writes *writes, const struct transition *transition);
// `layout` is what the command says that it is in.
void writes_add_image(struct writes *writes, struct image *image, VkImageSubresourceRange range,
                      VkImageLayout layout);
void writes_add_buffer(struct writes *writes, VkBuffer handle, VkDeviceSize offset,
                       VkDeviceSize size);
// The first reason is kept.
PRINTF_LIKE(2) void writes_forbid_repeats(struct writes *writes, const char *format, ...);
// Joins the ranges, and checks that all can be put back.
void writes_finish(struct writes *writes);
void writes_free(struct writes *writes);
