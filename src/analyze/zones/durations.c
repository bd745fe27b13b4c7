#include "analyze/zones/durations.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

enum {
    MOST_EXACT = 128,
    STEP_BITS = 6, // each power of two has 64 buckets
};

static uint32_t bucket_of(uint64_t ns)
{
    uint32_t shift = 63 - STEP_BITS - (uint32_t)__builtin_clzll(ns | 1 << STEP_BITS);
    return (shift << STEP_BITS) + (uint32_t)(ns >> shift);
}

static uint64_t middle_of(uint32_t bucket)
{
    uint32_t shift = MAX(bucket >> STEP_BITS, 1) - 1;
    return ((uint64_t)(bucket - (shift << STEP_BITS)) << shift) + (UINT64_C(1) << shift >> 1);
}

// The buckets span only what has been seen.
static void widen(struct durations *durations)
{
    uint32_t first = bucket_of(durations->least), count = bucket_of(durations->most) - first + 1;
    AUTO_ARRAY uint64_t *narrow = TAKE(durations->buckets);
    arrsetlen(durations->buckets, count);
    memset(durations->buckets, 0, count * sizeof *narrow);
    if (narrow)
        memcpy(durations->buckets + (durations->first_bucket - first), narrow,
               arrlenu(narrow) * sizeof *narrow);
    durations->first_bucket = first;
}

static void add_to_bucket(struct durations *durations, uint64_t ns)
{
    uint32_t bucket = bucket_of(ns);
    if (bucket - durations->first_bucket >= arrlenu(durations->buckets))
        widen(durations);
    durations->buckets[bucket - durations->first_bucket]++;
}

void durations_add(struct durations *durations, uint64_t ns)
{
    durations->least = durations->count++ ? MIN(durations->least, ns) : ns;
    durations->most = MAX(durations->most, ns);
    durations->sum += ns;
    if (durations->count <= MOST_EXACT) {
        size_t at = LOWER_BOUND(i, arrlenu(durations->few), durations->few[i] <= ns);
        arrins(durations->few, at, ns);
        return;
    }
    EACH (earlier, durations->few)
        add_to_bucket(durations, *earlier);
    arrfree(durations->few);
    add_to_bucket(durations, ns);
}

uint64_t durations_percentile(const struct durations *durations, double percent)
{
    uint64_t rank = (uint64_t)ceil(percent * (double)durations->count / 100);
    if (rank <= 1 || rank >= durations->count)
        return rank <= 1 ? durations->least : durations->most;
    if (durations->few)
        return durations->few[rank - 1];
    uint32_t at = 0;
    for (uint64_t seen = 0; (seen += durations->buckets[at]) < rank;)
        at++;
    return MIN(MAX(middle_of(durations->first_bucket + at), durations->least), durations->most);
}

void durations_cleanup(struct durations *durations)
{
    arrfree(durations->few);
    arrfree(durations->buckets);
}
