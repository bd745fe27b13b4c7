// consensus.h: one sequence from several lists of names, which are alike but have no times.
#pragma once

#include <stdint.h>

// What one recording ran.
struct trace {
    uint32_t *functions; // a sequence, in order of first call
    double share;        // of the weight of all the traces
};

// A sequence of all that an array of traces has, of `count` functions. Of one trace, it is that.
uint32_t *consensus_of_traces(const struct trace *traces, uint32_t count);
