// call_thunks.h: a short cut for direct calls and tail calls, which are most calls.
//
// Each such call goes through a thunk of its own. While that is shut, the callee's entry counts the
// call like any other. Once the callee is patched the thunk opens: it adds to its own counter and
// jumps past the entry's probe, in two instructions rather than thirty.
#pragma once

#include "record/calls/stub_area.h"

struct thunk {
    uint64_t address;
    uint32_t caller, callee; // functions of the module
    uint32_t offset : 31;    // of the end of the call
    bool is_of_tail_call : 1;
    uint32_t next;     // the callee's previous thunk, plus 1
    uint64_t gathered; // how much of its count is in the table of call edges
};

// Starts zeroed but for the memory, whose near part holds the counters.
struct call_thunks {
    struct shared_memory *memory;
    struct thunk *all; // array
    struct callee {
        uint32_t last_thunk;         // plus 1
        const struct bypass *bypass; // if its thunks are open
    } * callees;                     // array, by function, as far as it is needed
    size_t settled;                  // how many of them are as their callee has it
    bool are_atomic;
};
void call_thunks_cleanup(struct call_thunks *thunks);

// Takes charge of a shut thunk, unless there is no counter left for it.
void call_thunks_add(struct call_thunks *thunks, struct thunk thunk);
// Call once their code is committed: opens the new thunks of callees that are ready.
void call_thunks_settle(struct call_thunks *thunks);

void call_thunks_open(struct call_thunks *thunks, uint32_t callee, const struct bypass *bypass);
void call_thunks_shut(struct call_thunks *thunks, uint32_t callee, uint64_t entry);
void call_thunks_make_atomic(struct call_thunks *thunks);
uint64_t call_thunks_count(const struct call_thunks *thunks, const struct thunk *thunk);
