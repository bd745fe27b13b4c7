// consensus.h: one sequence from several lists of names, which are alike but have no times.
#pragma once

#include "order/workload.h"

// A sequence of all that the workload's traces have. Of one trace, it is that trace.
uint32_t *consensus_of_traces(const struct workload *workload);
