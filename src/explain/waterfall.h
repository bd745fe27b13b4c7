// waterfall.h: one typical run, redrawn to agree with the medians.
#pragma once

#include "explain/trace.h"

// Takes a trace out of the array, and leaves an empty one. `constructors` is an array of medians.
// The result has its spans in order of their starts.
struct start_trace waterfall_from(struct start_trace *traces, const double phase_ns[PHASE_COUNT],
                                  const struct span *constructors);
