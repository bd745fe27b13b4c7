// first_call.h: functions in the order of their first calls.
//
// Start-up then reads the file forwards, as readahead expects, and maps no code that it does not
// run. Several traces are joined end to end, each adding the functions that are new in it.
#pragma once

#include "order/footprint.h"
#include "order/traces.h"

struct order {
    // Array, with no name twice. Every alias is here, since the next link may fold
    // functions differently or keep another of their names.
    const char **names;
    size_t function_count;
    uint64_t bytes;
    size_t recorded, lost, nameless; // functions of the traces; those two were left out
    struct footprint before, after, floor;
    struct arena arena;
};

// With a `target` the order is for that build, which need not be the recorded one. Without one
// it has the recorded names.
struct order order_by_first_call(const struct module_traces *module, const struct binary *target);
void order_cleanup(struct order *order);
