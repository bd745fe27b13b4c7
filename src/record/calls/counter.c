#include "record/calls/counter.h"

enum {
    LEAST_PATCHERS_TO_SWEEP = 8
};

struct family_map {
    uint32_t key;
    struct family {
        struct patcher **patchers; // array
        struct region *map; // what any member mapped last at each address, still there or not
    } value;
};

static struct family *family_of(struct counter *counter, uint32_t number)
{
    struct family_map *found = hmgetp_null(counter->families, number);
    return found ? &found->value : NULL;
}

static void gather(struct counter *counter, const struct family *family)
{
    if (!counter->is_stopped)
        call_edges_gather(&counter->call_edges, family->patchers, family->map);
}

static void drop(struct counter *counter, struct patcher_map entry)
{
    struct family *family = family_of(counter, entry.family);
    for (size_t i = arrlenu(family->patchers); i-- > 0;)
        if (family->patchers[i] == entry.value)
            arrdelswap(family->patchers, i);
    if (!arrlen(family->patchers)) {
        arrfree(family->patchers);
        arrfree(family->map);
        (void)hmdel(counter->families, entry.family);
    }
    patcher_free(entry.value);
}

// A patcher goes one sweep after its last process, whose messages have been read by then.
static void sweep(struct counter *counter)
{
    counter_gather(counter);
    for (ptrdiff_t i = hmlen(counter->patchers); i-- > 0;) {
        struct patcher_map entry = counter->patchers[i];
        if (entry.value->is_unmapped) {
            (void)hmdel(counter->patchers, entry.key);
            drop(counter, entry);
        } else {
            entry.value->is_unmapped = !remote_file_is_in_use(entry.value->stub_area.memory.file);
        }
    }
    counter->patchers_to_sweep = LEAST_PATCHERS_TO_SWEEP + hmlen(counter->patchers) * 3 / 2;
}

uint32_t counter_add(struct counter *counter, uint32_t family, pid_t pid, struct patcher *patcher)
{
    if (hmlen(counter->patchers) >= counter->patchers_to_sweep)
        sweep(counter);
    if (!family_of(counter, family))
        hmput(counter->families, family,
              ((struct family){.map = code_map_of_process(pid, counter->call_edges.module_table)}));
    arrput(family_of(counter, family)->patchers, patcher);
    counter->last_number++;
    hmputs(counter->patchers, ((struct patcher_map){counter->last_number, patcher, family}));
    return counter->last_number;
}

struct patcher *counter_patcher(struct counter *counter, uint32_t number)
{
    return hmget(counter->patchers, number);
}

void counter_note_region(struct counter *counter, uint32_t number, const struct region *region)
{
    struct family *family = family_of(counter, number);
    if (!family)
        return;
    EACH (old, family->map) {
        if (old->start < region->end && region->start < old->end &&
            (old->module != region->module || old->bias != region->bias)) {
            gather(counter, family); // while its addresses still mean the old module
            break;
        }
    }
    code_map_remove(&family->map, region->start, region->end);
    arrput(family->map, *region);
}

void counter_expect_company(struct counter *counter, uint32_t number, bool has_threads,
                            bool has_forked)
{
    struct family *family = family_of(counter, number);
    EACH (patcher, family ? family->patchers : NULL)
        patcher_expect_company(*patcher, has_threads, has_forked);
}

void counter_add_arrival(struct counter *counter, uint32_t patcher, uint64_t return_address,
                         uint32_t callee)
{
    const struct patcher_map *entry = hmgetp_null(counter->patchers, patcher);
    if (entry)
        call_edges_add_arrival(&counter->call_edges, family_of(counter, entry->family)->map,
                               return_address, callee);
}

void counter_skip(struct counter *counter)
{
    for (ptrdiff_t i = 0; i < hmlen(counter->patchers); i++)
        call_edges_skip(counter->patchers[i].value);
    call_edges_cleanup(&counter->call_edges);
}

void counter_gather(struct counter *counter)
{
    for (ptrdiff_t i = 0; i < hmlen(counter->families); i++)
        gather(counter, &counter->families[i].value);
}

void counter_stop(struct counter *counter)
{
    counter_gather(counter);
    counter->is_stopped = true;
}

void counter_cleanup(struct counter *counter)
{
    for (ptrdiff_t i = 0; i < hmlen(counter->patchers); i++) {
        struct stub_area *area = &counter->patchers[i].value->stub_area;
        if (remote_file_is_in_use(area->memory.file))
            shared_memory_drop(&area->memory, area->patches_at);
        drop(counter, counter->patchers[i]);
    }
    hmfree(counter->patchers);
    hmfree(counter->families);
    call_edges_cleanup(&counter->call_edges);
}
