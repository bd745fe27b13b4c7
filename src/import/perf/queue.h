// queue.h: puts records back in order of time.
//
// perf empties one CPU's buffer after another, so a sample can come before the mapping that it
// falls in. Once a round of that has ended, nothing older than the round before it is yet to come.
#pragma once

#include "import/perf/events.h"

typedef void perf_record_visitor(struct perf_record record, void *context);

// Set the first two and zero the rest.
struct perf_queue {
    perf_record_visitor *visit;
    void *context;
    struct queued_record *records; // array
    uint8_t *bodies, *spare;       // arrays
    uint64_t latest_ns, settled_ns;
};

// A queue that is full gives up its older half.
void perf_queue_add(struct perf_queue *queue, struct perf_record record, uint64_t time_ns);
void perf_queue_end_round(struct perf_queue *queue);
void perf_queue_drain(struct perf_queue *queue);
void perf_queue_cleanup(struct perf_queue *queue);
