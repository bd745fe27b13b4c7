// Cache-directed sort, or CDSort, after Pupyrev's in LLVM, which is lld's default.
//
// Every function starts as a chain. Join the two chains that gain the most, in their better order,
// until no join gains. The gain, for each byte of the smaller chain, has two parts:
//
//   - Each call between the chains scores count * distance^-1/4, less what it scores from afar.
//     The distance is from the call site itself, which a linker has to guess.
//   - A small cache of pages misses less on dense chains, so thinning a hot one counts against it.
//
// A join changes the gain of every pair that either chain is in, and to price them all again is
// what takes minutes on a graph with hubs. But a gain nearly always falls as chains grow. So the
// queue keeps old prices, and a pair is priced again only when it reaches the top: it is joined if
// it still beats the next, and otherwise goes back in. Limits on the length of a chain and on the
// arcs of a function bound the time that one pricing takes.
#include "order/algorithms.h"
#include "order/chains.h"
#include "order/heavy_arcs.h"

#include <math.h>

enum {
    LONGEST_CHAIN = 128,
    MOST_ARCS_EACH = 256,
    MOST_ARCS = 1000000,
    CACHE_DOUBLINGS = 4, // 16 entries
    CACHE_ENTRY_BYTES = 2048,
};

static const double weight_of_misses = 0.25;

// A pair of chains, by one of the arcs between them.
struct offer {
    double gain;
    uint32_t arc;
    bool callee_leads;
};

struct sorter {
    struct chains chains;
    struct arc *arcs;
    struct lists arcs_of; // by function
    uint32_t *degrees;    // by chain: the sum of its functions' arcs
    bool *is_spoken_for;  // by arc: another stands for its pair of chains
    struct offer *queue;  // array, as a heap with the best on top
    double score_from_afar;
};

static void sorter_cleanup(struct sorter *sorter)
{
    chains_cleanup(&sorter->chains);
    arrfree(sorter->arcs);
    lists_cleanup(&sorter->arcs_of);
    free(sorter->degrees);
    free(sorter->is_spoken_for);
    arrfree(sorter->queue);
}

static bool beats(const struct offer *a, const struct offer *b)
{
    return a->gain != b->gain ? a->gain > b->gain : a->arc < b->arc;
}

static void queue_push(struct offer **queue, struct offer offer)
{
    size_t at = arrlenu(*queue);
    arrput(*queue, offer);
    for (; at > 0 && beats(&offer, &(*queue)[(at - 1) / 2]); at = (at - 1) / 2)
        (*queue)[at] = (*queue)[(at - 1) / 2];
    (*queue)[at] = offer;
}

static struct offer queue_pop(struct offer *queue)
{
    struct offer best = queue[0], last = arrpop(queue);
    size_t count = arrlenu(queue), at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && beats(&queue[child + 1], &queue[child]);
        if (!beats(&queue[child], &last))
            break;
        queue[at] = queue[child];
    }
    queue[at] = last;
    return best;
}

static double closeness(double distance)
{
    return 1 / sqrt(sqrt(MAX(fabs(distance), 1)));
}

// An entry is gone if none of the last 16 that were needed was this one.
static double misses(const struct sorter *sorter, double heat, double size)
{
    double share = heat / size * CACHE_ENTRY_BYTES / sorter->chains.workload->total_heat;
    double is_gone = MAX(1 - share, 0);
    for (int i = 0; i < CACHE_DOUBLINGS; i++)
        is_gone *= is_gone;
    return heat * is_gone;
}

static uint32_t *degree_of(const struct sorter *sorter, const struct chain *chain)
{
    return &sorter->degrees[chain - sorter->chains.chains];
}

// Adds the arc's score with chain `a` in front to scores[0], and with it behind to scores[1].
static void score_arc(const struct sorter *sorter, const struct arc *arc, const struct chain *a,
                      double scores[2])
{
    const struct chains *chains = &sorter->chains;
    const struct chain *from = chain_of(chains, arc->caller), *to = chain_of(chains, arc->callee);
    double span =
        offset_in_chain(chains, arc->callee) - offset_in_chain(chains, arc->caller) - arc->site;
    scores[from != a] += arc->count * (closeness(span + from->size) - sorter->score_from_afar);
    scores[from == a] += arc->count * (closeness(span - to->size) - sorter->score_from_afar);
}

// Prices the pair of chains at the ends of an arc, which from now on speaks for all between them.
static struct offer price(struct sorter *sorter, uint32_t spokesman)
{
    const struct chains *chains = &sorter->chains;
    const struct chain *a = chain_of(chains, sorter->arcs[spokesman].caller);
    const struct chain *b = chain_of(chains, sorter->arcs[spokesman].callee);
    if (sorter->is_spoken_for[spokesman] || a == b || a->length + b->length > LONGEST_CHAIN)
        return (struct offer){0};

    double scores[2] = {0};
    const struct chain *near = *degree_of(sorter, a) <= *degree_of(sorter, b) ? a : b;
    const struct chain *far = near == a ? b : a;
    for (uint32_t i = near->first; i != END_OF_CHAIN; i = chains->links[i].next) {
        EACH_IN (index, &sorter->arcs_of, i) {
            const struct arc *arc = &sorter->arcs[*index];
            if (chain_of(chains, arc->caller == i ? arc->callee : arc->caller) != far)
                continue;
            score_arc(sorter, arc, a, scores);
            sorter->is_spoken_for[*index] = *index != spokesman;
        }
    }
    double misses_saved = misses(sorter, a->heat, a->size) + misses(sorter, b->heat, b->size) -
                          misses(sorter, a->heat + b->heat, a->size + b->size);
    double gain = MAX(scores[0], scores[1]) + weight_of_misses * misses_saved;
    return (struct offer){gain / MIN(a->size, b->size), spokesman, scores[1] > scores[0]};
}

static void accept(struct sorter *sorter, struct offer offer)
{
    struct chain *a = chain_of(&sorter->chains, sorter->arcs[offer.arc].caller);
    struct chain *b = chain_of(&sorter->chains, sorter->arcs[offer.arc].callee);
    uint32_t degree = *degree_of(sorter, a) + *degree_of(sorter, b);
    struct chain *both =
        chains_join(&sorter->chains, offer.callee_leads ? b : a, offer.callee_leads ? a : b);
    *degree_of(sorter, both) = degree;
}

static struct sorter sorter_make(const struct workload *workload)
{
    struct sorter sorter = {chains_make(workload), heavy_arcs(workload, MOST_ARCS_EACH, MOST_ARCS)};
    CLEANUP(lists) struct lists ends = {0};
    EACH (arc, sorter.arcs) {
        lists_open(&ends);
        lists_add(&ends, arc->caller);
        lists_add(&ends, arc->callee);
    }
    sorter.arcs_of = lists_inverted(&ends, workload_size(workload));
    sorter.is_spoken_for = must_calloc(arrlenu(sorter.arcs), sizeof *sorter.is_spoken_for);
    sorter.degrees = must_calloc(workload_size(workload), sizeof *sorter.degrees);
    double bytes = 0;
    EACH (function, workload->ran) {
        sorter.degrees[*function] = lists_length(&sorter.arcs_of, *function);
        bytes += padded_size(workload, *function);
    }
    sorter.score_from_afar = closeness(bytes);
    return sorter;
}

uint32_t *order_by_cdsort(const struct workload *workload)
{
    CLEANUP(sorter) struct sorter sorter = sorter_make(workload);
    for (uint32_t arc = 0; arc < arrlenu(sorter.arcs); arc++) {
        struct offer offer = price(&sorter, arc);
        if (offer.gain > 0)
            queue_push(&sorter.queue, offer);
    }
    while (arrlen(sorter.queue)) {
        struct offer offer = price(&sorter, queue_pop(sorter.queue).arc);
        if (offer.gain <= 0)
            continue;
        if (arrlen(sorter.queue) && beats(&sorter.queue[0], &offer))
            queue_push(&sorter.queue, offer);
        else
            accept(&sorter, offer);
    }
    return chains_by_density(&sorter.chains);
}
