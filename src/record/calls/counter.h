// counter.h: the counting of calls, in all processes.
//
// A process and those forked from it are a family: they share stubs and tables until they exec.
// Families and patchers go by numbers, which is how the agents know them.
#pragma once

#include "record/calls/call_edges.h"

// Starts zeroed but for the module table of its call edges.
struct counter {
    struct call_edges call_edges;
    struct family_map *families;
    struct patcher_map {
        uint32_t key;
        struct patcher *value;
        uint32_t family;
    } * patchers;
    uint32_t last_number;
    ptrdiff_t patchers_to_sweep;
    bool is_stopped;
};
void counter_cleanup(struct counter *counter);

// Takes over the patcher, and returns its number. `pid` is a process of the family.
uint32_t counter_add(struct counter *counter, uint32_t family, pid_t pid, struct patcher *patcher);
struct patcher *counter_patcher(struct counter *counter, uint32_t number); // or NULL

void counter_note_region(struct counter *counter, uint32_t family, const struct region *region);
void counter_expect_company(struct counter *counter, uint32_t family, bool has_threads,
                            bool has_forked);
// Counts a call that will not get as far as its stub.
void counter_add_arrival(struct counter *counter, uint32_t patcher, uint64_t return_address,
                         uint32_t callee);

void counter_skip(struct counter *counter); // what has been counted so far
// Brings the call edges up to date.
void counter_gather(struct counter *counter);
void counter_stop(struct counter *counter); // after doing so for the last time
