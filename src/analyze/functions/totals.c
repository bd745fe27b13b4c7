#include "analyze/functions/totals.h"

#include "base/array.h"
#include "base/hash_index.h"

static size_t find_pair(struct totals *totals, struct hash_index *index, uint32_t caller,
                        uint32_t callee)
{
    struct pair_totals pair = {caller, callee};
    size_t at =
        hash_index_claim(index, KEYED(totals->pairs, offsetof(struct pair_totals, calls)), &pair);
    if (at == arrlenu(totals->pairs))
        arrput(totals->pairs, pair);
    return at;
}

static void add_calls(struct totals *totals, struct hash_index *index)
{
    EACH (call, totals->profile->calls) {
        if (!call->count)
            continue;
        size_t at = find_pair(totals, index, call->caller, call->callee);
        struct pair_totals *pair = &totals->pairs[at];
        count_add(&pair->calls, call->count);
        count_add(&pair->indirect_calls, call->flags & CALL_INDIRECT ? call->count : 0);
        count_add(&pair->tail_calls, call->flags & CALL_TAIL ? call->count : 0);
        count_add(&totals->functions[call->callee].calls, call->count);
        count_add(&totals->calls, call->count);
    }
}

struct frame_totals {
    struct sampled self, total;
    size_t pair;                        // unless it is outermost
    uint32_t first_callee, next_callee; // its own and its caller's; 0 for none
};

// In recursion, only the outermost frame of a function or a pair counts towards its total.
static void add_tree(struct totals *totals, const struct frame_totals *sums, uint32_t root,
                     uint32_t *open_functions, uint32_t *open_pairs)
{
    const struct frame *frames = totals->profile->frames;
    for (uint32_t at = root;;) {
        if (!open_functions[frames[at].function]++)
            sampled_add(&totals->functions[frames[at].function].total, sums[at].total);
        if (at != root && !open_pairs[sums[at].pair]++)
            sampled_add(&totals->pairs[sums[at].pair].total, sums[at].total);
        uint32_t next = sums[at].first_callee;
        for (; !next; at = frames[at].caller) {
            open_functions[frames[at].function]--;
            if (at == root)
                return;
            open_pairs[sums[at].pair]--;
            next = sums[at].next_callee;
        }
        at = next;
    }
}

// Each frame is visited a fixed number of times, however deep the stacks are.
static void add_stacks(struct totals *totals, struct frame_totals *sums)
{
    const struct frame *frames = totals->profile->frames;
    AUTO_FREE uint32_t *open_functions = must_calloc(arrlenu(totals->functions), sizeof(uint32_t));
    AUTO_FREE uint32_t *open_pairs = must_calloc(arrlenu(totals->pairs), sizeof(uint32_t));
    for (uint32_t at = (uint32_t)arrlen(frames); at-- > 0;) {
        struct sampled self = sums[at].self.count ? sums[at].self : (struct sampled){0};
        sampled_add(&totals->samples, self);
        sampled_add(&totals->functions[frames[at].function].self, self);
        sampled_add(&sums[at].total, self);
        if (frames[at].caller == NO_FRAME) {
            add_tree(totals, sums, at, open_functions, open_pairs);
            continue;
        }
        struct frame_totals *caller = &sums[frames[at].caller];
        sampled_add(&totals->pairs[sums[at].pair].self, self);
        sampled_add(&caller->total, sums[at].total);
        sums[at].next_callee = caller->first_callee;
        caller->first_callee = at;
    }
}

static void add_samples(struct totals *totals, struct hash_index *index)
{
    const struct frame *frames = totals->profile->frames;
    AUTO_FREE struct frame_totals *sums = must_calloc(arrlenu(frames), sizeof *sums);
    EACH (sample, totals->profile->samples)
        sampled_add(&sums[sample->frame].self, (struct sampled){sample->count, sample->weight});
    EACH (frame, frames)
        if (frame->caller != NO_FRAME)
            sums[frame - frames].pair =
                find_pair(totals, index, frames[frame->caller].function, frame->function);
    add_stacks(totals, sums);
}

static struct sampled lesser(struct sampled a, struct sampled b)
{
    return (struct sampled){MIN(a.count, b.count), MIN(a.weight, b.weight)};
}

// A function's total is its own cost and that of its calls. Those hold its nested runs a second
// time, so what the calls of those cost is taken off again.
static void add_call_costs(struct totals *totals, struct hash_index *index)
{
    AUTO_FREE struct sampled *nested = must_calloc(arrlenu(totals->functions), sizeof *nested);
    EACH (call, totals->profile->call_costs) {
        struct sampled cost = {call->count, call->weight};
        size_t at = find_pair(totals, index, call->caller, call->callee);
        if (call->nesting != (CALLER_NESTED | CALLEE_NESTED)) // or an outer call may have it
            sampled_add(&totals->pairs[at].total, cost);
        sampled_add(&totals->functions[call->caller].total, cost);
        if (call->nesting & CALLEE_NESTED)
            sampled_add(&nested[call->callee], cost);
    }
    EACH (sums, totals->functions) {
        struct sampled twice = nested[sums - totals->functions], *total = &sums->total;
        total->count -= MIN(twice.count, total->count - sums->self.count);
        total->weight -= MIN(twice.weight, total->weight - sums->self.weight);
        *total = lesser(*total, totals->samples);
    }
    EACH (pair, totals->pairs)
        pair->total = lesser(pair->total, lesser(totals->functions[pair->caller].total,
                                                 totals->functions[pair->callee].total));
}

static int heaviest_first(const void *left, const void *right)
{
    const struct pair_totals *a = left, *b = right;
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
    if (a->total.weight != b->total.weight)
        return COMPARE(b->total.weight, a->total.weight);
    if (a->total.count != b->total.count)
        return COMPARE(b->total.count, a->total.count);
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->callee, b->callee);
}

struct totals totals_of(const struct profile *profile)
{
    struct totals totals = {profile};
    for (size_t i = 0; i < arrlenu(profile->functions); i++)
        arrput(totals.functions, (struct function_totals){.first = NOT_RANKED});
    EACH (call, profile->first_calls)
        totals.functions[call->function].first = (uint32_t)(call - profile->first_calls);
    EACH (uncounted, profile->uncounted)
        totals.functions[uncounted->function].uncounted = uncounted->reason;

    CLEANUP(hash_index) struct hash_index index = {0};
    add_calls(&totals, &index);
    add_samples(&totals, &index);
    if (profile->call_costs)
        add_call_costs(&totals, &index);
    SORT(totals.pairs, heaviest_first);
    while (arrlen(totals.pairs) && !pair_count(&arrlast(totals.pairs)))
        (void)arrpop(totals.pairs); // frames that no sample is left for, as in a cut file
    return totals;
}

void totals_cleanup(struct totals *totals)
{
    arrfree(totals->functions);
    arrfree(totals->pairs);
}
