#include "blocks.h"

#include "clock.h"
#include "session.h"

enum {
    MOST_BLOCKS = 32768,
    MOST_KEPT = 512,    // by a flight recorder: 32 MiB
    MOST_WAITING = 128, // for `huddle record`
};

static struct slot {
    struct block *block;
    uint64_t full_since_ns;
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

static struct block *add_block(void)
{
    void *block;
    if (slot_count == MOST_BLOCKS ||
        huddle_file_append_live(&huddle_session.file, CHUNK_EVENTS, BLOCK_BYTES, &block) != 0)
        return NULL;
    slots[slot_count++] = (struct slot){block};
    return block;
}

static struct sealed_chunk seal(const struct block_header *header, const struct block *block)
{
    return huddle_chunk_seal(CHUNK_EVENTS, header, sizeof *header, block->events, header->size);
}

// False if `huddle record` got there first.
static bool write_out(struct block *block)
{
    uint32_t full = BLOCK_FULL;
    if (!__atomic_compare_exchange_n(&block->header.state, &full, BLOCK_BEING_WRITTEN, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return false;
    struct sealed_chunk chunk = seal(&block->header, block);
    huddle_session.record->lost_blocks += huddle_file_append(&huddle_session.file, &chunk) != 0;
    return true;
}

static struct block *find_block(void)
{
    const struct slot *oldest = NULL;
    size_t full = 0;
    for (const struct slot *slot = slots; slot < slots + slot_count; slot++) {
        uint32_t state = ACQUIRE(&slot->block->header.state);
        if (state == BLOCK_FREE)
            return slot->block;
        full += state == BLOCK_FULL;
        if (state == BLOCK_FULL && (!oldest || slot->full_since_ns < oldest->full_since_ns))
            oldest = slot;
    }
    struct process_record *record = huddle_session.record;
    if (oldest && record->window_ns &&
        oldest->full_since_ns + record->window_ns <= huddle_monotonic_ns())
        return oldest->block;
    size_t most_full = record->window_ns            ? MOST_KEPT
                       : huddle_session.is_launched ? MOST_WAITING
                                                    : 1;
    struct block *added = full < most_full ? add_block() : NULL;
    if (added || !oldest)
        return added;
    if (record->window_ns)
        record->whole_since_ns = oldest->full_since_ns;
    return record->window_ns || write_out(oldest->block) ? oldest->block : find_block();
}

struct block *huddle_block_take(struct block_header header)
{
    if (!huddle_session_lock())
        return NULL;
    struct block *block = find_block();
    if (block) {
        RELEASE(&block->header.size, 0); // first, in case the process is killed here
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        header.process = huddle_session.record->key;
        header.state = BLOCK_IN_USE;
        block->header = header;
    }
    huddle_session_unlock();
    return block;
}

void huddle_block_give_back(struct block *block)
{
    huddle_session_lock_as_is();
    struct slot *slot = slots;
    while (slot->block != block)
        slot++;
    slot->full_since_ns = huddle_monotonic_ns();
    if (is_current(block))
        RELEASE(&block->header.state, BLOCK_FULL);
    else
        drop(slot);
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
        if (even_if_taken || slots[i].block->header.state != BLOCK_IN_USE)
            drop(&slots[i]);
}
