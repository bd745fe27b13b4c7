#include "capture/call_sums.h"

enum {
    KEY_BYTES = offsetof(struct call_count, count) // four 32-bit fields, so no padding
};

void call_sums_reserve(struct call_sums *sums, size_t count)
{
    arrsetcap(sums->calls, count);
    hash_index_reserve(&sums->index, KEYED(sums->calls, KEY_BYTES), count);
}

void call_sums_add(struct call_sums *sums, const struct call_count *call)
{
    uint32_t at = hash_index_claim(&sums->index, KEYED(sums->calls, KEY_BYTES), call);
    if (at < arrlenu(sums->calls))
        count_add(&sums->calls[at].count, call->count);
    else
        arrput(sums->calls, *call);
}

void call_sums_cleanup(struct call_sums *sums)
{
    arrfree(sums->calls);
    hash_index_cleanup(&sums->index);
}
