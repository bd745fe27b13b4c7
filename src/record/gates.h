// gates.h: a short cut for direct calls, which are most calls.
//
// Each such call goes through a gate of its own. While that is shut, the callee's entry counts the
// call like any other. Once the callee is patched the gate opens: it adds to its own counter and
// jumps past the entry's probe, in two instructions rather than thirty.
#pragma once

#include "record/annex.h"

struct gate {
    uint64_t address;
    uint32_t caller, callee; // functions of the module
    uint32_t offset;         // of the end of the call
    uint32_t next;           // the callee's previous gate, plus 1
    uint64_t gathered;       // how much of its count is in the tally
};

// Starts zeroed but for the memory, whose near part holds the counters.
struct gates {
    struct shared_memory *memory;
    struct gate *all; // array
    struct callee {
        uint32_t last_gate; // plus 1
        uint64_t inside;    // where its gates lead if they are open; otherwise 0
    } * callees;            // array, by function, as far as it is needed
    size_t settled;         // how many of them are as their callee has it
    bool are_atomic;
};
void gates_cleanup(struct gates *gates);

// Appends a shut gate that leads to `target`. Returns where the call is to go.
uint64_t gates_add(struct gates *gates, struct code *code, struct gate gate, uint64_t target);
// Call once that code is committed: opens the new gates of callees that are ready.
void gates_settle(struct gates *gates);

void gates_open(struct gates *gates, uint32_t callee, uint64_t inside);
void gates_shut(struct gates *gates, uint32_t callee, uint64_t entry);
void gates_make_atomic(struct gates *gates);
uint64_t gates_count(const struct gates *gates, const struct gate *gate);
