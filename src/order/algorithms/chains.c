#include "order/algorithms/chains.h"

#include "order/ranking.h"

struct chains chains_make(const struct workload *workload)
{
    uint32_t count = workload_size(workload);
    struct chains chains = {workload, must_calloc(count, sizeof *chains.chains),
                            must_calloc(count, sizeof *chains.links)};
    EACH (ran, workload->ran) {
        uint32_t i = *ran;
        chains.chains[i] = (struct chain){i, i, 1, padded_size(workload, i), workload->heat[i]};
        chains.links[i] = (struct chain_link){i, END_OF_CHAIN};
    }
    return chains;
}

void chains_cleanup(struct chains *chains)
{
    free(chains->chains);
    free(chains->links);
}

struct chain *chains_join(struct chains *chains, struct chain *front, struct chain *back)
{
    bool front_stays = front->length >= back->length;
    struct chain *kept = front_stays ? front : back, *moved = front_stays ? back : front;
    double origin = front_stays ? front->origin : back->origin - front->size;
    double shift = (front_stays ? origin + front->size : origin) - moved->origin;
    for (uint32_t i = moved->first; i != END_OF_CHAIN; i = chains->links[i].next) {
        chains->links[i].chain = (uint32_t)(kept - chains->chains);
        chains->links[i].position += shift;
    }
    chains->links[front->last].next = back->first;
    *kept = (struct chain){
        .first = front->first,
        .last = back->last,
        .length = front->length + back->length,
        .size = front->size + back->size,
        .heat = front->heat + back->heat,
        .origin = origin,
    };
    moved->length = 0;
    return kept;
}

uint32_t *chains_by_density(const struct chains *chains)
{
    AUTO_FREE double *keys = must_calloc(workload_size(chains->workload), sizeof *keys);
    AUTO_ARRAY uint32_t *firsts = NULL;
    EACH (function, chains->workload->ran) {
        const struct chain *chain = chain_of(chains, *function);
        keys[*function] = -chain_density(chain);
        if (chain->first == *function)
            arrput(firsts, *function);
    }
    sort_by_key(firsts, keys);
    uint32_t *sequence = NULL;
    EACH (first, firsts)
        for (uint32_t i = *first; i != END_OF_CHAIN; i = chains->links[i].next)
            arrput(sequence, i);
    return sequence;
}
