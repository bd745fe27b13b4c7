#include "view/index/index.h"

#include "base/array.h"

// Whoever holds the turnstile is next, so the indexer cannot take the lock straight back.
void index_lock(struct timeline_index *index)
{
    pthread_mutex_lock(&index->turnstile);
    pthread_mutex_lock(&index->lock);
    pthread_mutex_unlock(&index->turnstile);
}

void index_unlock(struct timeline_index *index)
{
    pthread_mutex_unlock(&index->lock);
}

const char *index_text(const struct timeline_index *index, uint64_t value, uint8_t **buffer)
{
    AUTO_ARRAY uint8_t *stored = NULL;
    struct reader text = lane_store_read(&index->store, value >> TEXT_SIZE_BITS,
                                         value & ((1 << TEXT_SIZE_BITS) - 1), &stored);
    ARRAY_CLEAR(*buffer);
    write_bytes(buffer, text.at, reader_left(&text));
    arrput(*buffer, '\0');
    return (const char *)*buffer;
}
