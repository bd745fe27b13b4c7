// Recording a pass in each of the ways that the options choose.
#include "inside.h"

static struct open_pass {
    struct pass *pass;
    uint32_t subpass;
    int cut_subpass; // or -1
    bool has_secondaries;
    VkRenderingFlags suspension;
    VkCommandBuffer primary; // while a secondary is being recorded
} now;

static VkRect2D area_of(const struct pass *pass)
{
    return pass->area.extent.width ? pass->area : (VkRect2D){.extent = pass->extent};
}

static void set_viewport(const struct pass *pass)
{
    VkRect2D area = area_of(pass);
    VkViewport all = {0, 0, (float)pass->extent.width, (float)pass->extent.height, 0, 1};
    vkCmdSetViewport(cmd, 0, 1, &all);
    vkCmdSetScissor(cmd, 0, 1, &area);
}

void begin_secondary(VkCommandBuffer secondary, const struct pass *pass, uint32_t subpass,
                     VkCommandBufferUsageFlags flags)
{
    struct target_formats formats = formats_of(pass, subpass);
    VkCommandBufferInheritanceRenderingInfo rendering = {
        TYPE(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
        .flags = now.suspension,
        .viewMask = view_mask(pass),
        .colorAttachmentCount = formats.color_count,
        .pColorAttachmentFormats = formats.colors,
        .depthAttachmentFormat = formats.depth,
        .stencilAttachmentFormat = formats.stencil,
        .rasterizationSamples = formats.samples,
    };
    VkCommandBufferInheritanceInfo inherited = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                is_dynamic() ? &rendering : NULL, pass->handle,
                                                subpass};
    VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                     .flags =
                                         flags | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                     .pInheritanceInfo = &inherited};
    CHECK(vkBeginCommandBuffer(secondary, &info));
    cmd = secondary;
    set_viewport(pass);
}

static void begin_contents(void)
{
    if (now.has_secondaries) {
        now.primary = cmd;
        begin_secondary(frame_commands(VK_COMMAND_BUFFER_LEVEL_SECONDARY), now.pass, now.subpass,
                        0);
    } else {
        set_viewport(now.pass);
    }
}

static void end_contents(void)
{
    if (was_just_cut())
        now.cut_subpass = (int)now.subpass;
    if (!now.primary)
        return;
    CHECK(vkEndCommandBuffer(cmd));
    vkCmdExecuteCommands(now.primary, 1, &cmd);
    cmd = now.primary;
    now.primary = NULL;
}

static VkSubpassContents contents(void)
{
    return now.has_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                               : VK_SUBPASS_CONTENTS_INLINE;
}

static void begin_rendering(VkRenderingFlags flags)
{
    const struct pass *pass = now.pass;
    VkRenderingAttachmentInfo attachments[MOST_ATTACHMENTS];
    for (uint32_t i = 0; i < pass->attachment_count; i++) {
        const struct attachment *each = &pass->attachments[i];
        attachments[i] = (VkRenderingAttachmentInfo){
            TYPE(RENDERING_ATTACHMENT_INFO),
            .imageView = each->view,
            .imageLayout = attachment_layout(each->image),
            .resolveMode = each->resolved ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_NONE,
            .resolveImageView = each->resolved ? each->resolved->view : VK_NULL_HANDLE,
            .resolveImageLayout = attachment_layout(each->image),
            .loadOp = each->load,
            .storeOp = store_of(each),
            .clearValue = each->clear,
        };
    }
    struct target_formats formats = formats_of(pass, 0);
    now.suspension = flags;
    if (now.has_secondaries)
        flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    VkRenderingInfo info = {
        TYPE(RENDERING_INFO),
        .flags = flags,
        .renderArea = area_of(pass),
        .layerCount = 1,
        .viewMask = view_mask(pass),
        .colorAttachmentCount = formats.color_count,
        .pColorAttachments = attachments,
        .pDepthAttachment = formats.depth ? &attachments[formats.color_count] : NULL,
        .pStencilAttachment = formats.stencil ? &attachments[formats.color_count] : NULL,
    };
    vkCmdBeginRendering(cmd, &info);
}

static void begin_render_pass(const struct slot *slots, uint32_t count)
{
    const struct pass *pass = now.pass;
    VkImageView views[MOST_SLOTS];
    VkClearValue clears[MOST_ATTACHMENTS];
    for (uint32_t i = 0; i < count; i++)
        views[i] = slots[i].view;
    for (uint32_t i = 0; i < pass->attachment_count; i++)
        clears[i] = pass->attachments[i].clear;
    VkRenderPassAttachmentBeginInfo images = {TYPE(RENDER_PASS_ATTACHMENT_BEGIN_INFO),
                                              .attachmentCount = count, .pAttachments = views};
    VkRenderPassBeginInfo info = {
        TYPE(RENDER_PASS_BEGIN_INFO), .pNext = has_option("--imageless") ? &images : NULL,
        .renderPass = pass->handle,   .framebuffer = pass->framebuffer,
        .renderArea = area_of(pass),  .clearValueCount = pass->attachment_count,
        .pClearValues = clears,
    };
    vkCmdBeginRenderPass(cmd, &info, contents());
}

static void open_pass(struct pass *pass, bool has_secondaries)
{
    now = (struct open_pass){pass, .cut_subpass = -1, .has_secondaries = has_secondaries};
    struct slot slots[MOST_SLOTS];
    uint32_t count = list_slots(pass, slots);
    for (uint32_t i = 0; i < count; i++) {
        bool is_undefined =
            i >= pass->attachment_count || starts_undefined(pass, &pass->attachments[i]);
        if (is_undefined)
            slots[i].image->layout = VK_IMAGE_LAYOUT_UNDEFINED;
        if (is_dynamic() || !is_undefined)
            use_as(slots[i].image, attachment_layout(slots[i].image));
    }
    if (is_dynamic())
        begin_rendering(has_option("--suspended") ? VK_RENDERING_SUSPENDING_BIT : 0);
    else
        begin_render_pass(slots, count);
}

void begin_pass_of_secondaries(struct pass *pass)
{
    open_pass(pass, true);
}

void begin_pass(struct pass *pass)
{
    open_pass(pass, has_option("--secondaries"));
    begin_contents();
}

void next_subpass(void)
{
    end_contents();
    vkCmdNextSubpass(cmd, contents());
    now.subpass++;
    begin_contents();
}

void break_pass(void)
{
    end_contents();
    if (has_option("--suspended")) {
        vkCmdEndRendering(cmd);
        // Mesa 22 crashes if a label begins after one from another command buffer has ended.
        if (!is_in_label())
            next_command_buffer();
        begin_rendering(VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT);
    }
    begin_contents();
}

void end_pass(void)
{
    end_contents();
    if (has_option("--suspended")) {
        vkCmdEndRendering(cmd);
        begin_rendering(VK_RENDERING_RESUMING_BIT);
    }
    (is_dynamic() ? vkCmdEndRendering : vkCmdEndRenderPass)(cmd);

    struct slot slots[MOST_SLOTS];
    for (uint32_t i = 0, count = list_slots(now.pass, slots); i < count; i++) {
        if (is_dynamic() && slots[i].after != slots[i].image->layout)
            use_as(slots[i].image, slots[i].after);
        slots[i].image->layout = slots[i].after;
    }
    if (now.cut_subpass >= 0)
        save_cut(now.pass, now.cut_subpass);
}
