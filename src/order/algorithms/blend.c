// One order for start-up and for speed.
//
// The two want different things of different code. Start-up cares which group a function is in,
// and hardly where in the group; speed cares only about the few functions that have nearly all the
// heat. So the groups stay as they are, and inside each the hot functions go first, in the order
// that clustering gave them.
//
// That cuts the chains which span groups. The densest chains have much heat in few bytes, so they
// go whole into the first group, for as long as they make it only a little larger.
#include "order/algorithms/algorithms.h"
#include "order/ranking.h"

static const double hot_share = 0.999; // of all the heat
static const double most_growth = 0.03;

static double size_of_first_group(const struct workload *workload, const uint32_t *groups)
{
    double size = 0;
    EACH (function, workload->ran)
        size += groups[*function] == 0 ? padded_size(workload, *function) : 0;
    return size;
}

uint32_t *order_by_blending(const struct workload *workload, const uint32_t *grouped,
                            const uint32_t *groups, const uint32_t *clustered)
{
    AUTO_FREE bool *is_hot = must_calloc(workload_size(workload), sizeof *is_hot);
    AUTO_FREE double *keys = must_calloc(workload_size(workload), sizeof *keys);
    uint32_t *sequence = NULL;
    double heat = 0, room = most_growth * size_of_first_group(workload, groups);
    for (size_t i = 0; i < arrlenu(clustered) && heat < hot_share * workload->total_heat; i++) {
        uint32_t function = clustered[i];
        arrput(sequence, function);
        is_hot[function] = true;
        heat += workload->heat[function];
        room -= groups[function] == 0 ? 0 : padded_size(workload, function);
        keys[function] = room >= 0 ? 0 : groups[function];
    }
    EACH (function, grouped) {
        if (!is_hot[*function]) {
            arrput(sequence, *function);
            keys[*function] = groups[*function];
        }
    }
    sort_by_key(sequence, keys);
    return sequence;
}
