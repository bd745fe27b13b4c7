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
// what takes minutes on a graph with hubs. But a gain nearly always falls as chains grow. So pairs
// wait on shelves by their last known gain, and the shelves are emptied from the top. A pair is
// priced again when its turn comes: it is joined if it still belongs there, and otherwise moves
// down. Limits on the length of a chain and on the arcs of a function bound the time of a pricing.
#include "order/algorithms/algorithms.h"
#include "order/algorithms/chains.h"
#include "order/ranking.h"

#include <math.h>

enum {
    LONGEST_CHAIN = 128,
    MOST_ARCS_EACH = 256,
    MOST_ARCS = 250000,
    SIDES = 2,
    CACHE_DOUBLINGS = 4, // 16 entries
    CACHE_ENTRY_BYTES = 2048,
};

static const double weight_of_misses = 0.25;

// What joining a pair of chains would bring.
struct offer {
    double gain;
    bool callee_leads;
};

struct sorter {
    struct chains chains;
    struct arc *arcs;
    struct lists arcs_of; // by function
    uint32_t *far_ends;   // in step with those lists' items, which spares a look at the arc
    uint32_t *degrees;    // by chain: the sum of its functions' arcs
    bool *is_spoken_for;  // by arc: another stands for its pair of chains
    uint32_t *shelves[MAGNITUDES]; // arrays of arcs
    double score_from_afar;
};

static void sorter_cleanup(struct sorter *sorter)
{
    chains_cleanup(&sorter->chains);
    arrfree(sorter->arcs);
    lists_cleanup(&sorter->arcs_of);
    arrfree(sorter->far_ends);
    free(sorter->degrees);
    free(sorter->is_spoken_for);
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
            if (chain_of(chains, sorter->far_ends[index - sorter->arcs_of.items]) != far)
                continue;
            score_arc(sorter, &sorter->arcs[*index], a, scores);
            sorter->is_spoken_for[*index] = *index != spokesman;
        }
    }
    double misses_saved = misses(sorter, a->heat, a->size) + misses(sorter, b->heat, b->size) -
                          misses(sorter, a->heat + b->heat, a->size + b->size);
    double gain = MAX(scores[0], scores[1]) + weight_of_misses * misses_saved;
    return (struct offer){gain / MIN(a->size, b->size), scores[1] > scores[0]};
}

static void join(struct sorter *sorter, const struct arc *arc, bool callee_leads)
{
    struct chain *a = chain_of(&sorter->chains, arc->caller);
    struct chain *b = chain_of(&sorter->chains, arc->callee);
    uint32_t degree = *degree_of(sorter, a) + *degree_of(sorter, b);
    struct chain *both = chains_join(&sorter->chains, callee_leads ? b : a, callee_leads ? a : b);
    *degree_of(sorter, both) = degree;
}

static struct lists arcs_by_magnitude(const struct arc *arcs)
{
    CLEANUP(lists) struct lists classes = {0};
    EACH (arc, arcs) {
        lists_open(&classes);
        lists_add(&classes, MAGNITUDES - 1 - magnitude_of(arc->count));
    }
    return lists_inverted(&classes, MAGNITUDES);
}

// An array, roughly the heaviest first. Beyond MOST_ARCS, only functions that would be left without
// a neighbour on each side get more.
static struct arc *heavy_arcs(const struct workload *workload)
{
    CLEANUP(lists) struct lists heaviest_first = arcs_by_magnitude(workload->arcs);
    AUTO_FREE uint32_t *degrees = must_calloc(workload_size(workload), sizeof *degrees);
    struct arc *kept = NULL;
    EACH (index, heaviest_first.items) {
        struct arc arc = workload->arcs[*index];
        uint32_t *caller = &degrees[arc.caller], *callee = &degrees[arc.callee];
        if (MAX(*caller, *callee) >= MOST_ARCS_EACH ||
            (arrlenu(kept) >= MOST_ARCS && MIN(*caller, *callee) >= SIDES))
            continue;
        arrput(kept, arc);
        ++*caller;
        ++*callee;
    }
    return kept;
}

static struct sorter sorter_make(const struct workload *workload)
{
    struct sorter sorter = {chains_make(workload), heavy_arcs(workload)};
    CLEANUP(lists) struct lists ends = {0};
    EACH (arc, sorter.arcs) {
        lists_open(&ends);
        lists_add(&ends, arc->caller);
        lists_add(&ends, arc->callee);
    }
    sorter.arcs_of = lists_inverted(&ends, workload_size(workload));
    for (uint32_t i = 0; i < workload_size(workload); i++)
        EACH_IN (index, &sorter.arcs_of, i)
            arrput(sorter.far_ends, sorter.arcs[*index].caller ^ sorter.arcs[*index].callee ^ i);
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

// Joins the arc's pair if its gain is of the `least` magnitude, and otherwise shelves it.
static void consider(struct sorter *sorter, uint32_t arc, uint32_t least)
{
    struct offer offer = price(sorter, arc);
    if (offer.gain <= 0)
        return;
    uint32_t magnitude = magnitude_of((float)offer.gain);
    if (magnitude >= least)
        join(sorter, &sorter->arcs[arc], offer.callee_leads);
    else
        arrput(sorter->shelves[magnitude], arc);
}

uint32_t *order_by_cdsort(const struct workload *workload)
{
    CLEANUP(sorter) struct sorter sorter = sorter_make(workload);
    for (uint32_t arc = 0; arc < arrlenu(sorter.arcs); arc++)
        consider(&sorter, arc, MAGNITUDES);
    for (uint32_t magnitude = MAGNITUDES; magnitude-- > 0;) {
        AUTO_ARRAY uint32_t *shelf = TAKE(sorter.shelves[magnitude]);
        EACH (arc, shelf)
            consider(&sorter, *arc, magnitude);
    }
    return chains_by_density(&sorter.chains);
}
