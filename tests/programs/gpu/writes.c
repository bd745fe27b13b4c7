// Ways to write memory that a repeat has to undo, and nothing more. See kit/examples.h.
#include "kit/examples.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static struct bindings bindings;
static struct pipeline pipeline = {"Writing", .bindings = &bindings};

static void dispatch(uint32_t side)
{
    barrier();
    use_pipeline(&pipeline);
    vkCmdDispatch(cmd, side, side, 1);
    barrier();
}

static void prepare_tally(void)
{
    adding.fragment = "tally.frag";
    make_pipeline(&adding);
}

static void prepare_image(void)
{
    bindings = make_bindings(
        "Canvas set", &(struct binding){VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .image = &canvas}, 1);
    pipeline.compute = "brighten.comp";
    make_pipeline(&pipeline);
}

static void write_image(void)
{
    use_as(&canvas, VK_IMAGE_LAYOUT_GENERAL);
    dispatch(width / 8);
    paint_twice();
}

// The words move up by one, and so does the image's left half.
static void shift_by_copies(void)
{
    count_one();
    for (VkDeviceSize to = 16; to; to -= 4) {
        vkCmdCopyBuffer(cmd, words.handle, words.handle, 1, &(VkBufferCopy){to - 4, to, 4});
        barrier();
    }
    use_as(&canvas, VK_IMAGE_LAYOUT_GENERAL);
    VkImageSubresourceLayers part = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
    VkImageCopy region = {part, {0}, part, {32}, {32, 64, 1}};
    vkCmdCopyImage(cmd, canvas.handle, canvas.layout, canvas.handle, canvas.layout, 1, &region);
    paint_twice();
}

// --- A count that is reached through an address

static struct buffer addressed;

static void prepare_address(void)
{
    addressed = make_buffer("Addressed", VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, NULL, 16);
    bindings = make_bindings(NULL, NULL, 0);
    pipeline.compute = "count_at.comp";
    make_pipeline(&pipeline);
}

static void prepare_reading_address(void)
{
    addressed =
        make_buffer("Addressed", VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, (uint32_t[4]){6}, 16);
    bindings = of_words;
    pipeline.compute = "count_by.comp";
    make_pipeline(&pipeline);
}

static void write_by_address(void)
{
    VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = addressed.handle};
    VkDeviceAddress address = vkGetBufferDeviceAddress(device, &info);
    push(&bindings, &address, sizeof address);
    dispatch(1);
    paint_twice();
}

static void report_addressed(void)
{
    printf("addressed count %u\n", *(uint32_t *)addressed.bytes);
}

// --- Aliases

static void prepare_counting_in(const struct buffer *buffer)
{
    bindings = make_bindings(NULL, &(struct binding){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffer}, 1);
    pipeline.compute = "count.comp";
    make_pipeline(&pipeline);
}

static struct image first = {"First", VK_FORMAT_R32_SFLOAT},
                    second = {"Second", VK_FORMAT_R32_SFLOAT};
static struct pass onto[] = {
    {"Onto the first", {{&first, .load = VK_ATTACHMENT_LOAD_OP_CLEAR}}},
    {"Onto the second", {{&second, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .clear.color = {{8}}}}}};

static void prepare_aliases(void)
{
    struct buffer alias = words;
    alias.handle = CREATE(Buffer, TYPE(BUFFER_CREATE_INFO), .size = words.size,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    CHECK(vkBindBufferMemory(device, alias.handle, words.memory, 0));
    prepare_counting_in(&alias);
    first.usage = second.usage =
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    make_image(&first);
    second.memory = first.memory;
    make_image(&second);
    make_pass(&onto[0]);
    make_pass(&onto[1]);
}

static void write_aliases(void)
{
    count_one();
    dispatch(1);
    for (int i = 0; i < 2; i++) {
        struct image *image = onto[i].attachments->image;
        begin_pass(&onto[i]);
        use_pipeline(&adding);
        paint(1, 0.25F);
        paint(0.25F, 1);
        end_pass();
        use_as(image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        use_as(&canvas, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
        VkImageSubresourceLayers part = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
        VkImageCopy half = {part, {0}, part, {32 * i}, {32, 64, 1}};
        vkCmdCopyImage(cmd, image->handle, image->layout, canvas.handle, canvas.layout, 1, &half);
        barrier();
    }
}

// --- Descriptors that are not what they seem

static void prepare_grouped(void)
{
    bindings = of_words;
    pipeline.compute = "count_grouped.spvasm";
    make_pipeline(&pipeline);
}

static void count_and_paint(void)
{
    dispatch(1);
    paint_twice();
}

// As in a bindless array, which validation would accept only with descriptor indexing. The memory
// is large enough to be unmapped when it is freed, so that any use of it can be made to fault.
static void prepare_stale(void)
{
    struct buffer stale = {.size = 64 << 20};
    stale.handle = CREATE(Buffer, TYPE(BUFFER_CREATE_INFO), .size = stale.size,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = stale.size};
    CHECK(vkAllocateMemory(device, &info, NULL, &stale.memory));
    CHECK(vkBindBufferMemory(device, stale.handle, stale.memory, 0));
    CHECK(vkMapMemory(device, stale.memory, 0, VK_WHOLE_SIZE, 0, &stale.bytes));
    prepare_counting_in(&stale);
    vkFreeMemory(device, stale.memory, NULL);
    char *page = (char *)stale.bytes - (uintptr_t)stale.bytes % (uintptr_t)getpagesize();
    if (mmap(page, stale.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        die("cannot fence off the freed memory");
}

static void bind_and_paint(void)
{
    dispatch(0);
    paint_twice();
}

// --- A thread that writes to the same buffer as the frame, beyond the descriptor's range

static struct buffer shared;
static pthread_t neighbour;
static atomic_bool should_stop;

static void *count_beside(void *has_lost)
{
    volatile uint32_t *word = (uint32_t *)shared.bytes + 256;
    for (uint32_t own = *word; !should_stop; *word = ++own) {
        usleep(50);
        *(bool *)has_lost |= *word != own;
    }
    return NULL;
}

static bool has_lost_writes;

static void prepare_neighbour(void)
{
    shared = make_buffer("Shared", VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL, 2048);
    shared.size = 256;
    prepare_counting_in(&shared);
}

static void write_beside_neighbour(void)
{
    should_stop = false;
    pthread_create(&neighbour, NULL, count_beside, &has_lost_writes);
    count_and_paint();
}

static void report_neighbour(void)
{
    should_stop = true;
    pthread_join(neighbour, NULL);
    printf("shared count %u, the thread's writes were %s\n", *(uint32_t *)shared.bytes,
           has_lost_writes ? "lost" : "kept");
}

// --- Batches that are joined by a semaphore, which can be waited for only once

static VkSemaphore semaphore;

static void make_semaphore(void)
{
    semaphore = CREATE(Semaphore, TYPE(SEMAPHORE_CREATE_INFO));
}

static void submit_two_batches(void) // three submits
{
    next_submit();
    VkCommandBuffer rest = cmd, both[2];
    for (int i = 0; i < 2; i++) {
        begin_commands(both[i] = frame_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY), 0);
        paint_twice();
        count_one();
        CHECK(vkEndCommandBuffer(cmd));
    }
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo batches[] = {
        {TYPE(SUBMIT_INFO), .commandBufferCount = 1, &both[0], 1, &semaphore},
        {TYPE(SUBMIT_INFO), .waitSemaphoreCount = 1, &semaphore, &all, 1, &both[1]}};
    CHECK(vkQueueSubmit(queue, COUNT(batches), batches, VK_NULL_HANDLE));
    cmd = rest;
}

EXAMPLES({"from-fragments", paint_twice, prepare_tally, .needs.v10.fragmentStoresAndAtomics = true},
         {"storage-image", write_image, prepare_image}, {"copies", shift_by_copies},
         {"address",
          write_by_address,
          prepare_address,
          report_addressed,
          {.v12.bufferDeviceAddress = true}},
         {"address-read", write_by_address, prepare_reading_address,
          .needs.v12.bufferDeviceAddress = true},
         {"aliases", write_aliases, prepare_aliases}, {"grouped", count_and_paint, prepare_grouped},
         {"stale", bind_and_paint, prepare_stale},
         {"neighbour", write_beside_neighbour, prepare_neighbour, report_neighbour},
         {"batches", submit_two_batches, make_semaphore}, )
