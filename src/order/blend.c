// One order for start-up and for speed.
//
// The two want different things of different code. Start-up cares which group a function is in,
// and hardly where in the group; speed cares only about the few functions that have nearly all the
// heat. So the groups stay as they are, and inside each the hot functions go first, in the order
// that clustering gave them. A chain that spans groups is cut, which is all that speed gives up.
#include "order/algorithms.h"
#include "order/ranking.h"

static const double hot_share = 0.999; // of all the heat

uint32_t *order_by_blending(const struct workload *workload, const uint32_t *grouped,
                            const uint32_t *groups, const uint32_t *clustered)
{
    AUTO_FREE bool *is_hot = must_calloc(workload_size(workload), sizeof *is_hot);
    AUTO_FREE double *keys = must_calloc(workload_size(workload), sizeof *keys);
    uint32_t *sequence = NULL;
    double heat = 0;
    for (size_t i = 0; i < arrlenu(clustered) && heat < hot_share * workload->total_heat; i++) {
        arrput(sequence, clustered[i]);
        is_hot[clustered[i]] = true;
        heat += workload->heat[clustered[i]];
    }
    EACH (function, grouped) {
        keys[*function] = groups[*function];
        if (!is_hot[*function])
            arrput(sequence, *function);
    }
    sort_by_key(sequence, keys);
    return sequence;
}
