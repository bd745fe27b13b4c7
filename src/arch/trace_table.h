// trace_table.h: what translated code counts in, in memory shared with the tracer.
//
// It is the number of branches left in this burst; a counter for each way out of each block; and
// a hash table that leads from the target of an indirect jump, call or return to its translation.
// Only the tracer adds to that.
#pragma once

#define TRACE_BUDGET 0
#define TRACE_COUNTERS 64
#define MOST_EDGES (1 << 23)
#define TRACE_ROUTES (TRACE_COUNTERS + 8 * MOST_EDGES)
#define ROUTE_BITS 20
#define ROUTE_HASH 0x7feb352d

#define ROUTE_TARGET 0
#define ROUTE_EDGE 8
#define ROUTE_TRANSLATION 16
#define ROUTE_COUNT 24
#define ROUTE_SIZE 32

// What a routine's breakpoint finds on the stack, above which the program's own stack goes on.
#define TRACE_FRAME 144

#ifndef __ASSEMBLER__
#include <stdint.h>

struct route {
    uint64_t target; // 0 if the place is free
    uint64_t edge;   // 0 for every return
    uint64_t translation, count;
};

struct trace_table {
    int64_t budget;
    _Alignas(TRACE_COUNTERS) uint64_t counters[MOST_EDGES];
    struct route routes[1 << ROUTE_BITS];
};

static inline uint32_t route_place(uint64_t edge, uint64_t target)
{
    return ((uint32_t)edge * ROUTE_HASH + (uint32_t)target) * ROUTE_HASH >> (32 - ROUTE_BITS);
}
#endif
