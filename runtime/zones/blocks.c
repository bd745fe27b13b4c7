#include "blocks.h"

#include "clock.h"
#include "session.h"

enum {
    MOST_BLOCKS = 32768,
    MOST_KEPT = 512, // 32 MiB
};

static struct slot {
    struct block *block;
    uint64_t given_back_ns;
    bool is_taken;
} slots[MOST_BLOCKS];
static size_t slot_count;

static bool is_current(const struct block *block)
{
    return huddle_session.record && block->header.process == huddle_session.record->key;
}

static void drop(struct slot *slot)
{
    huddle_live_unmap(slot->block, sizeof *slot->block);
    *slot = slots[--slot_count];
}

static struct slot *find_reusable(void)
{
    struct slot *oldest = NULL;
    size_t kept = 0;
    for (struct slot *slot = slots; slot < slots + slot_count; slot++) {
        kept += !slot->is_taken;
        if (!slot->is_taken && (!oldest || slot->given_back_ns < oldest->given_back_ns))
            oldest = slot;
    }
    struct process_record *record = huddle_session.record;
    if (!oldest || oldest->given_back_ns + record->window_ns <= huddle_monotonic_ns())
        return oldest;
    if (kept < MOST_KEPT)
        return NULL;
    record->whole_since_ns = oldest->given_back_ns;
    return oldest;
}

static struct slot *add_slot(void)
{
    void *block;
    if (slot_count == MOST_BLOCKS ||
        huddle_file_append_live(&huddle_session.file, CHUNK_EVENTS, BLOCK_BYTES, &block) != 0)
        return NULL;
    slots[slot_count] = (struct slot){block};
    return &slots[slot_count++];
}

struct block *huddle_block_take(const struct block_header *header)
{
    if (!huddle_session_lock())
        return NULL;
    struct slot *slot = find_reusable();
    slot = slot ? slot : add_slot();
    struct block *block = slot ? slot->block : NULL;
    if (slot) {
        slot->is_taken = true;
        RELEASE(&block->header.size, 0); // first, in case the process is killed here
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        block->header = *header;
        block->header.process = huddle_session.record->key;
    }
    huddle_session_unlock();
    return block;
}

static struct sealed_chunk seal(const struct block_header *header, const struct block *block)
{
    return huddle_chunk_seal(CHUNK_EVENTS, header, sizeof *header, block->events, header->size);
}

void huddle_block_give_back(struct block *block)
{
    bool is_kept = RELAXED_LOAD(&huddle_session.window_ns) > 0;
    struct sealed_chunk chunk = is_kept ? (struct sealed_chunk){0} : seal(&block->header, block);
    huddle_session_lock_as_is();
    struct slot *slot = slots;
    while (slot->block != block)
        slot++;
    *slot = (struct slot){block, huddle_monotonic_ns()};
    if (!is_current(block))
        drop(slot);
    else if (!is_kept && huddle_file_append(&huddle_session.file, &chunk) != 0)
        huddle_session.record->lost_blocks++;
    else if (!is_kept)
        RELEASE(&block->header.size, 0);
    huddle_session_unlock();
}

// Other threads go on writing, beyond the size that is read here.
int huddle_blocks_save(struct capture_file *file)
{
    int failure = 0;
    for (const struct slot *slot = slots; slot < slots + slot_count && !failure; slot++) {
        const struct block_header *live = &slot->block->header;
        struct block_header header = {live->process,
                                      live->start_ticks,
                                      live->stream,
                                      live->sequence,
                                      live->thread,
                                      ACQUIRE(&live->size),
                                      RELAXED_LOAD(&live->is_last)};
        for (size_t i = 0; i < sizeof header.thread_name; i++)
            header.thread_name[i] = RELAXED_LOAD(&live->thread_name[i]);
        struct sealed_chunk chunk = seal(&header, slot->block);
        failure = is_current(slot->block) ? huddle_file_append(file, &chunk) : 0;
    }
    return failure;
}

void huddle_blocks_forget(bool even_if_taken)
{
    for (size_t i = slot_count; i-- > 0;)
        if (even_if_taken || !slots[i].is_taken)
            drop(&slots[i]);
}
