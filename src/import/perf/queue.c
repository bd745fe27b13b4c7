#include "import/perf/queue.h"

#include "base/array.h"

enum {
    MOST_QUEUED_BYTES = 64 << 20
};

struct queued_record {
    uint64_t time_ns;
    uint32_t offset, size, type;
    uint16_t misc;
};

static int by_time(const void *left, const void *right)
{
    const struct queued_record *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->offset, b->offset);
}

// Of records that are sorted.
static void release(struct perf_queue *queue, size_t count)
{
    if (!count)
        return;
    for (const struct queued_record *at = queue->records; at < queue->records + count; at++)
        queue->visit((struct perf_record){at->type, at->misc,
                                          reader_over(queue->bodies + at->offset, at->size)},
                     queue->context);
    arrdeln(queue->records, 0, count);
    uint8_t *kept = queue->spare;
    ARRAY_CLEAR(kept);
    EACH (record, queue->records) {
        write_bytes(&kept, queue->bodies + record->offset, record->size);
        record->offset = (uint32_t)arrlen(kept) - record->size;
    }
    queue->spare = queue->bodies;
    queue->bodies = kept;
}

void perf_queue_add(struct perf_queue *queue, struct perf_record record, uint64_t time_ns)
{
    struct queued_record queued = {time_ns, (uint32_t)arrlen(queue->bodies),
                                   (uint32_t)reader_left(&record.body), record.type, record.misc};
    if (!queued.size)
        return;
    arrput(queue->records, queued);
    write_bytes(&queue->bodies, record.body.at, queued.size);
    queue->latest_ns = MAX(queue->latest_ns, time_ns);
    if (arrlenu(queue->bodies) + arrlenu(queue->records) * sizeof queued < MOST_QUEUED_BYTES)
        return;
    SORT(queue->records, by_time);
    release(queue, arrlenu(queue->records) / 2);
}

void perf_queue_end_round(struct perf_queue *queue)
{
    SORT(queue->records, by_time);
    release(queue, LOWER_BOUND(i, arrlenu(queue->records),
                               queue->records[i].time_ns <= queue->settled_ns));
    queue->settled_ns = queue->latest_ns;
}

void perf_queue_drain(struct perf_queue *queue)
{
    queue->settled_ns = UINT64_MAX;
    perf_queue_end_round(queue);
}

void perf_queue_cleanup(struct perf_queue *queue)
{
    arrfree(queue->records);
    arrfree(queue->bodies);
    arrfree(queue->spare);
}
