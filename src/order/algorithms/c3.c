// Call-chain clustering, or C3, after Ottoni and Maher (CGO 2017). lld and BOLT call it hfsort.
//
// Visit the functions from the densest, in heat for each byte, and append each one's chain to that
// of its most frequent caller. A call then usually goes a short way forwards. Three things stop a
// join: no caller stands out, the chain would outgrow any cache, or it would be so much thinner
// than the caller's that hot code gets buried in cold.
#include "order/algorithms/algorithms.h"
#include "order/algorithms/chains.h"

static const double least_share_of_calls = 0.1;
static const double most_chain_bytes = 1024 * 1024;
static const double most_thinning = 8;

// `sums` has a zero for each function, before and after. The callee itself stands for none.
static uint32_t main_caller(const struct arc *arcs, const struct lists *incoming, uint32_t callee,
                            double *sums)
{
    uint32_t best = callee;
    double total = 0;
    EACH_IN (index, incoming, callee) {
        const struct arc *arc = &arcs[*index];
        total += arc->count;
        sums[arc->caller] += arc->count;
        best = sums[arc->caller] > sums[best] ? arc->caller : best;
    }
    bool stands_out = sums[best] > least_share_of_calls * total;
    EACH_IN (index, incoming, callee)
        sums[arcs[*index].caller] = 0;
    return stands_out ? best : callee;
}

static bool may_join(const struct chain *caller, const struct chain *callee)
{
    double size = caller->size + callee->size, density = (caller->heat + callee->heat) / size;
    return caller != callee && size <= most_chain_bytes &&
           density * most_thinning >= chain_density(caller);
}

uint32_t *order_by_c3(const struct workload *workload)
{
    CLEANUP(chains) struct chains chains = chains_make(workload);
    CLEANUP(lists)
    struct lists incoming = LISTS_BY(workload->arcs, callee, workload_size(workload));
    AUTO_FREE double *sums = must_calloc(workload_size(workload), sizeof *sums);
    AUTO_ARRAY uint32_t *densest_first = chains_by_density(&chains);
    EACH (function, densest_first) {
        uint32_t caller = main_caller(workload->arcs, &incoming, *function, sums);
        struct chain *front = chain_of(&chains, caller), *back = chain_of(&chains, *function);
        if (may_join(front, back))
            chains_join(&chains, front, back);
    }
    return chains_by_density(&chains);
}
