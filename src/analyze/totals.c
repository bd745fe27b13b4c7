#include "analyze/totals.h"

#include "base/array.h"

struct pair_index {
    struct pair_key {
        uint32_t caller, callee;
    } key;
    size_t value;
};

static size_t find_pair(struct totals *totals, struct pair_index **index, struct pair_key key)
{
    ptrdiff_t at = hmgeti(*index, key);
    if (at >= 0)
        return (*index)[at].value;
    hmput(*index, key, arrlenu(totals->pairs));
    arrput(totals->pairs, ((struct pair_totals){key.caller, key.callee}));
    return arrlenu(totals->pairs) - 1;
}

static void add_calls(struct totals *totals, struct pair_index **index)
{
    EACH (call, totals->profile->calls) {
        if (!call->count)
            continue;
        size_t at = find_pair(totals, index, (struct pair_key){call->caller, call->callee});
        struct pair_totals *pair = &totals->pairs[at];
        count_add(&pair->calls, call->count);
        count_add(&pair->indirect_calls, call->flags & CALL_INDIRECT ? call->count : 0);
        count_add(&pair->tail_calls, call->flags & CALL_TAIL ? call->count : 0);
        count_add(&totals->functions[call->callee].calls, call->count);
        count_add(&totals->calls, call->count);
    }
}

static void sampled_add(struct sampled *sum, struct sampled more)
{
    count_add(&sum->count, more.count);
    count_add(&sum->weight, more.weight);
}

// Adds at most once for each stack, which `last_stack` keeps track of.
static void sampled_add_once(struct sampled *sum, struct sampled more, size_t *last_stack,
                             size_t stack)
{
    if (*last_stack != stack)
        sampled_add(sum, more);
    *last_stack = stack;
}

struct frame_totals {
    struct sampled self;
    size_t pair; // unless it is outermost
};

static void add_stacks(struct totals *totals, const struct frame_totals *sums)
{
    const struct frame *frames = totals->profile->frames;
    AUTO_FREE size_t *function_stacks = must_calloc(arrlenu(totals->functions), sizeof(size_t));
    AUTO_FREE size_t *pair_stacks = must_calloc(arrlenu(totals->pairs), sizeof(size_t));
    for (uint32_t leaf = 0; leaf < arrlenu(frames); leaf++) {
        struct sampled self = sums[leaf].self;
        if (!self.count)
            continue;
        sampled_add(&totals->samples, self);
        sampled_add(&totals->functions[frames[leaf].function].self, self);
        if (frames[leaf].caller != NO_FRAME)
            sampled_add(&totals->pairs[sums[leaf].pair].self, self);
        for (uint32_t at = leaf; at != NO_FRAME; at = frames[at].caller) {
            size_t function = frames[at].function, pair = sums[at].pair;
            sampled_add_once(&totals->functions[function].total, self, &function_stacks[function],
                             leaf + 1);
            if (frames[at].caller != NO_FRAME)
                sampled_add_once(&totals->pairs[pair].total, self, &pair_stacks[pair], leaf + 1);
        }
    }
}

static void add_samples(struct totals *totals, struct pair_index **index)
{
    const struct frame *frames = totals->profile->frames;
    AUTO_FREE struct frame_totals *sums = must_calloc(arrlenu(frames), sizeof *sums);
    EACH (sample, totals->profile->samples)
        sampled_add(&sums[sample->frame].self, (struct sampled){sample->count, sample->weight});
    EACH (frame, frames)
        if (frame->caller != NO_FRAME)
            sums[frame - frames].pair = find_pair(
                totals, index, (struct pair_key){frames[frame->caller].function, frame->function});
    add_stacks(totals, sums);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct pair_totals *a = left, *b = right;
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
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

    struct pair_index *index = NULL;
    add_calls(&totals, &index);
    add_samples(&totals, &index);
    hmfree(index);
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
