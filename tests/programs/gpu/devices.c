// Two devices, each of which clears a target of its own size: the first to 1, and the second to 2.
// Each does so twice. They alternate, or with --in-turn the first is gone before the second is
// made. With --abrupt no destructor runs at the end.
#include "kit/kit.h"

#include <unistd.h>

struct gpu {
    float value;
    uint32_t side;
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    struct image target;
    struct pass pass;
};

static void switch_to(const struct gpu *gpu)
{
    instance = gpu->instance;
    device = gpu->device;
    queue = gpu->queue;
    width = height = gpu->side;
}

static void open_gpu(struct gpu *gpu)
{
    open_device((struct needs){0});
    *gpu = (struct gpu){gpu->value, gpu->side, instance, device, queue, make_pool()};
    switch_to(gpu);
    gpu->target = (struct image){NULL, VK_FORMAT_R32_SFLOAT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    make_image(&gpu->target);
    gpu->pass = (struct pass){
        NULL,
        {{&gpu->target, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .clear.color.float32 = {gpu->value}}}};
    make_pass(&gpu->pass);
}

static void clear(struct gpu *gpu)
{
    switch_to(gpu);
    begin_commands(allocate_commands(gpu->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY), 0);
    barrier();
    begin_pass(&gpu->pass);
    end_pass();
    CHECK(vkEndCommandBuffer(cmd));
    submit(&cmd, 1, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv)
{
    read_options(argc, argv, 0, 0);
    struct gpu first = {1, 8}, second = {2, 64};
    open_gpu(&first);
    clear(&first);
    if (has_option("--in-turn")) {
        clear(&first);
        close_device();
    }
    open_gpu(&second);
    clear(&second);
    if (!has_option("--in-turn"))
        clear(&first);
    clear(&second);
    close_device();
    if (!has_option("--in-turn")) {
        switch_to(&first);
        close_device();
    }
    if (has_option("--abrupt"))
        _exit(0);
}
