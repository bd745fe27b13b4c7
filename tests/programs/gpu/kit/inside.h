// inside.h: what the kit's files ask of each other.
#pragma once

#include "kit.h"

bool is_dynamic(void);
bool is_in_label(void);
bool is_depth(const struct image *image);
VkImageLayout attachment_layout(const struct image *image);
uint32_t view_mask(const struct pass *pass);
VkAttachmentStoreOp store_of(const struct attachment *attachment);
bool starts_undefined(const struct pass *pass, const struct attachment *attachment);

// The images of a framebuffer: those that are drawn to, and then those that are resolved to.
enum {
    MOST_SLOTS = 2 * MOST_ATTACHMENTS
};
struct slot {
    struct image *image;
    VkImageView view;
    VkImageLayout after;
};
uint32_t list_slots(const struct pass *pass, struct slot *slots);

struct target_formats {
    uint32_t color_count, samples;
    VkFormat colors[MOST_ATTACHMENTS], depth, stencil;
};
struct target_formats formats_of(const struct pass *pass, uint32_t subpass);

// Cutting off, which goes: start_cut(), record, with save_cut() after the pass, finish_cut().
void start_cut(uint32_t draw);
bool was_just_cut(void); // true once, after the last draw that is made
void save_cut(struct pass *pass, uint32_t subpass);
bool finish_cut(const char *folder); // false if the frame has no such draw
