#include "capture/call_sums.h"

#include "base/array.h"

#include <string.h>
#include <xxhash.h>

enum {
    KEY_BYTES = offsetof(struct call_count, count), // four 32-bit fields, so no padding
    LEAST_SLOTS = 64,
};

// The one that holds this call, or else the empty one where it belongs.
static uint32_t *slot_for(const struct call_sums *sums, const struct call_count *call)
{
    for (size_t at = XXH3_64bits(call, KEY_BYTES);; at++) {
        uint32_t *slot = &sums->slots[at & (sums->slot_count - 1)];
        if (!*slot || memcmp(&sums->calls[*slot - 1], call, KEY_BYTES) == 0)
            return slot;
    }
}

void call_sums_reserve(struct call_sums *sums, size_t count)
{
    if (sums->slot_count > 2 * count)
        return;
    arrsetcap(sums->calls, count);
    sums->slot_count = MAX(sums->slot_count, LEAST_SLOTS);
    while (sums->slot_count <= 2 * count)
        sums->slot_count *= 2;
    free(sums->slots);
    sums->slots = must_calloc(sums->slot_count, sizeof *sums->slots);
    EACH (call, sums->calls)
        *slot_for(sums, call) = (uint32_t)(call - sums->calls) + 1;
}

void call_sums_add(struct call_sums *sums, const struct call_count *call)
{
    call_sums_reserve(sums, arrlenu(sums->calls) + 1);
    uint32_t *slot = slot_for(sums, call);
    if (*slot) {
        count_add(&sums->calls[*slot - 1].count, call->count);
        return;
    }
    arrput(sums->calls, *call);
    *slot = (uint32_t)arrlen(sums->calls);
}

void call_sums_cleanup(struct call_sums *sums)
{
    arrfree(sums->calls);
    free(TAKE(sums->slots));
    sums->slot_count = 0;
}
