#include "record/calls/counter.h"

struct family {
    size_t users;
    struct call_edges *call_edges;
    struct patcher **patchers; // array
    struct region *map;        // what any member mapped last at each address, still there or not
    bool has_company, is_stopped;
};

struct counter {
    size_t users;
    struct family *family;
    struct patcher **patchers; // array: those whose stub area is in this address space
};

static struct counter *counter_in(struct family *family)
{
    struct counter *counter = must_calloc(1, sizeof *counter);
    *counter = (struct counter){.users = 1, .family = family};
    family->users++;
    return counter;
}

struct counter *counter_new(struct call_edges *edges)
{
    struct family *family = must_calloc(1, sizeof *family);
    family->call_edges = edges;
    return counter_in(family);
}

struct counter *counter_shared(struct counter *counter)
{
    counter->users++;
    return counter;
}

// Another thread may have set an stub area up after the fork and before the news of it.
struct counter *counter_forked(struct counter *parent, struct address_space *child)
{
    struct counter *counter = counter_in(parent->family);
    EACH (patcher, parent->patchers) {
        const struct stub_area *area = &(*patcher)->stub_area;
        uint8_t byte;
        (*patcher)->has_copies = true;
        if (!area->memory.code || (address_space_read(child, area->memory.code_address, &byte, 1) &&
                                   address_space_read(child, area->table.slots, &byte, 1)))
            arrput(counter->patchers, *patcher);
    }
    return counter;
}

void counter_gather(struct counter *counter)
{
    struct family *family = counter->family;
    if (!family->is_stopped)
        call_edges_gather(family->call_edges, family->patchers, family->map);
}

void counter_free(struct counter *counter)
{
    if (!counter || --counter->users > 0)
        return;
    struct family *family = counter->family;
    if (--family->users == 0) {
        counter_gather(counter);
        EACH (patcher, family->patchers)
            patcher_free(*patcher);
        arrfree(family->patchers);
        arrfree(family->map);
        free(family);
    }
    arrfree(counter->patchers);
    free(counter);
}

void counter_expect_company(struct counter *counter)
{
    counter->family->has_company = true;
    EACH (patcher, counter->family->patchers) {
        if ((*patcher)->stub_area.memory.code)
            routines_make_atomic((*patcher)->stub_area.memory.code);
        call_thunks_make_atomic(&(*patcher)->thunks);
    }
}

static struct patcher *patcher_of(const struct counter *counter, const struct region *region)
{
    EACH (patcher, region ? counter->patchers : NULL)
        if ((*patcher)->module == region->module && (*patcher)->bias == region->bias)
            return *patcher;
    return NULL;
}

void counter_note_region(struct counter *counter, const struct region *region)
{
    struct family *family = counter->family;
    EACH (old, family->map) {
        if (old->start < region->end && region->start < old->end &&
            (old->module != region->module || old->bias != region->bias)) {
            counter_gather(counter); // while its addresses still mean the old module
            break;
        }
    }
    struct patcher *earlier = patcher_of(counter, region);
    if (earlier)
        patcher_note_reload(earlier);
    code_map_remove(&family->map, region->start, region->end);
    arrput(family->map, *region);
}

struct patcher *counter_patcher(struct counter *counter, struct address_space *space, pid_t thread,
                                const struct region *region)
{
    struct patcher *patcher = patcher_of(counter, region);
    if (patcher)
        return patcher;
    patcher = patcher_new(space, thread, region);
    arrput(counter->patchers, patcher);
    arrput(counter->family->patchers, patcher);
    if (counter->family->has_company)
        counter_expect_company(counter);
    return patcher;
}

const struct patch *counter_patch_at(struct counter *counter, const struct address_space *space,
                                     uint64_t address)
{
    struct patcher *patcher = patcher_of(counter, code_map_find(space->regions, address));
    return patcher ? patcher_patch_at(patcher, address) : NULL;
}

void counter_add_arrival(struct counter *counter, uint64_t return_address, uint32_t callee)
{
    call_edges_add_arrival(counter->family->call_edges, counter->family->map, return_address,
                           callee);
}

void counter_stop(struct counter *counter, struct address_space *space)
{
    counter_gather(counter);
    counter->family->is_stopped = true;
    EACH (region, space->regions) {
        struct patcher *patcher = patcher_of(counter, region);
        if (patcher && patcher->stub_area.memory.code) {
            patcher_remove(patcher, space);
            shared_memory_drop_table(&patcher->stub_area.memory);
        }
    }
}
