// Each list votes, with its weight, for every step from one of its names to the next, and for its
// first name as the place to start. The walk takes the step with most votes that leads somewhere
// new, and where there is none it goes back to the latest name that has one.
//
// So a heavy list keeps its order, and what only others have follows it.
#include "order/consensus.h"

#include "base/array.h"
#include "base/hash_index.h"
#include "base/lists.h"
#include "order/ranking.h"

struct step {
    uint32_t from, to; // all lists start from one past the last function
};

// For each function the numbers of its steps, the most votes first and ties as they were met.
static struct lists rank_steps(const struct trace *traces, uint32_t count, struct step **steps)
{
    CLEANUP(hash_index) struct hash_index known = {0};
    AUTO_ARRAY double *votes_against = NULL;
    EACH (trace, traces) {
        struct step step = {.to = count};
        EACH (function, trace->functions) {
            step = (struct step){step.to, *function};
            uint32_t at = hash_index_claim(&known, KEYED(*steps, sizeof step), &step);
            if (at == arrlenu(*steps)) {
                arrput(*steps, step);
                arrput(votes_against, 0);
            }
            votes_against[at] -= trace->share;
        }
    }
    AUTO_ARRAY uint32_t *ranked = indexes_below((uint32_t)arrlen(*steps));
    sort_by_key(ranked, votes_against);
    AUTO_ARRAY struct step *unranked = TAKE(*steps);
    EACH (number, ranked)
        arrput(*steps, unranked[*number]);
    return LISTS_BY(*steps, from, count + 1);
}

uint32_t *consensus_of_traces(const struct trace *traces, uint32_t count)
{
    AUTO_ARRAY struct step *steps = NULL;
    CLEANUP(lists) struct lists exits = rank_steps(traces, count, &steps);
    AUTO_FREE bool *is_placed = must_calloc(count + 1, sizeof *is_placed);
    uint32_t *sequence = NULL;
    AUTO_ARRAY uint32_t *waiting = NULL;
    arrput(waiting, count);
    while (arrlen(waiting)) {
        uint32_t function = arrpop(waiting);
        if (is_placed[function])
            continue;
        is_placed[function] = true;
        if (function < count)
            arrput(sequence, function);
        for (uint32_t at = exits.bounds[function + 1]; at-- > exits.bounds[function];)
            arrput(waiting, steps[exits.items[at]].to);
    }
    return sequence;
}
