// totals.h: a profile's totals for each function, and for each pair of caller and callee.
#pragma once

#include "capture/profile.h"

#define NOT_RANKED UINT32_MAX

struct sampled {
    uint64_t count, weight;
};

static inline void sampled_add(struct sampled *sum, struct sampled more)
{
    count_add(&sum->count, more.count);
    count_add(&sum->weight, more.weight);
}

struct function_totals {
    uint32_t first;        // the rank of its first call, or NOT_RANKED
    uint64_t calls;        // 0 only if none was counted, which does not mean that there was none
    const char *uncounted; // why some were not, or NULL
    struct sampled self;
    struct sampled total; // with its callees; a recursive stack counts once
};

struct pair_totals {
    uint32_t caller, callee;
    uint64_t calls, indirect_calls, tail_calls; // those two are part of the first
    struct sampled self;                        // with the callee innermost
    struct sampled total;                       // with the pair anywhere on the stack
};

struct totals {
    const struct profile *profile;
    struct function_totals *functions; // array, in step with the profile's
    struct pair_totals *pairs;         // array, the most calls first and then the most samples
    uint64_t calls;
    struct sampled samples;
};

struct totals totals_of(const struct profile *profile); // which must outlive it
void totals_cleanup(struct totals *totals);

// A pair's calls or, if it was only sampled, its samples.
static inline uint64_t pair_count(const struct pair_totals *pair)
{
    return pair->calls ? pair->calls : pair->total.count;
}

// The same for shares, in which samples count by their weight.
static inline uint64_t pair_weight(const struct pair_totals *pair)
{
    return pair->calls ? pair->calls : pair->total.weight;
}
