// events.h: the events of a perf.data file, each of which lays out its own records.
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

#include <linux/perf_event.h>

// Newer than some systems' headers.
#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct reader body;
};

struct perf_event {
    struct perf_event_attr attr;
    char *name;
};

// A zeroed struct has no events.
struct perf_events {
    struct perf_event *items; // array
    struct event_id *ids;
};

// From a perf_event_attr, and after it the ids that the event's records carry, 8 bytes each.
void perf_events_add(struct perf_events *events, struct reader in);
void perf_events_add_id(struct perf_events *events, uint64_t index, uint64_t id);
struct perf_event *perf_event_of_id(struct perf_events *events, uint64_t id); // or NULL
void perf_event_rename(struct perf_event *event, const char *name);           // NULL is fine
void perf_events_cleanup(struct perf_events *events);

struct perf_sample {
    const struct perf_event *event;
    uint64_t address, time_ns, period;
    uint32_t process, thread;
    struct reader chain;    // addresses and context markers, the innermost first
    struct reader branches; // each a struct perf_branch_entry, the newest first
    size_t used_size;       // of the record's body; registers and a copy of the stack may follow
};

// False if it is damaged, or of no known event.
bool perf_sample_parse(struct perf_events *events, struct reader body, struct perf_sample *out);
// Of one of the kernel's records other than a sample; 0 if it has none.
uint64_t perf_record_task(struct perf_events *events,
                          struct reader body); // the thread in the upper half
uint64_t perf_record_time(struct perf_events *events, struct reader body);
