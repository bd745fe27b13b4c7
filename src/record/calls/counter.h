// counter.h: counts the calls made in one address space.
//
// A process and those forked from it are a family: they share stubs and tables until they exec.
#pragma once

#include "record/calls/call_edges.h"

struct counter;

struct counter *counter_new(struct call_edges *edges);
// For a new thread, or a child that shares its parent's memory. Each use needs its own free.
struct counter *counter_shared(struct counter *counter);
struct counter *counter_forked(struct counter *parent, struct address_space *child);
void counter_free(struct counter *counter); // NULL is fine
// Call before a second thread or process can run.
void counter_expect_company(struct counter *counter);

void counter_note_region(struct counter *counter, const struct region *region);
// The patcher for a region, which a stopped thread helps to set up if there is none.
struct patcher *counter_patcher(struct counter *counter, struct address_space *space, pid_t thread,
                                const struct region *region);
const struct patch *counter_patch_at(struct counter *counter, const struct address_space *space,
                                     uint64_t address); // or NULL

// Counts a call that will not get as far as its stub.
void counter_add_arrival(struct counter *counter, uint64_t return_address, uint32_t callee);
// Brings the table of call edges up to date.
void counter_gather(struct counter *counter);
// Does so for the last time, and takes the patches out. No thread may be running.
void counter_stop(struct counter *counter, struct address_space *space);
