// Balanced partitioning for start-up, after Hoag and others (LCTES 2023), as LLVM has it.
//
// Each trace gives nested sets: its first function, its first two, its first four, and so on, up
// to all of it. Keeping each set together keeps every run compact at every moment of its start.
// The search begins from the order of earliest first calls.
#include "order/algorithms/algorithms.h"
#include "order/algorithms/partition.h"
#include "order/ranking.h"

#include <math.h>

static struct lists prefix_sets(const struct workload *workload)
{
    struct lists sets = {0};
    EACH (trace, workload->traces) {
        size_t count = arrlenu(trace->functions);
        for (size_t length = 2; length / 2 < count; length *= 2) {
            lists_open(&sets);
            for (size_t i = 0; i < MIN(length, count); i++)
                lists_add(&sets, trace->functions[i]);
        }
    }
    return sets;
}

uint32_t *order_by_partitioning(const struct workload *workload)
{
    AUTO_FREE double *earliest = must_calloc(workload_size(workload), sizeof *earliest);
    uint32_t *sequence = NULL;
    EACH (function, workload->ran) {
        arrput(sequence, *function);
        earliest[*function] = INFINITY;
    }
    EACH (trace, workload->traces)
        for (size_t i = 0; i < arrlenu(trace->functions); i++)
            earliest[trace->functions[i]] = fmin(earliest[trace->functions[i]], (double)i);
    sort_by_key(sequence, earliest);

    CLEANUP(lists) struct lists sets = prefix_sets(workload);
    CLEANUP(lists) struct lists memberships = lists_inverted(&sets, workload_size(workload));
    partition_arrange(&memberships, lists_count(&sets), sequence, arrlenu(sequence));
    return sequence;
}
