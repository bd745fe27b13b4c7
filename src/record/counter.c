#include "record/counter.h"

struct family {
    size_t users;
    struct tally *tally;
    struct patcher **patchers; // array
    struct region *map;        // what any member mapped last at each address, still there or not
    bool has_company, is_stopped;
};

struct counter {
    size_t users;
    struct family *family;
    struct patcher **patchers; // array: those whose annex is in this address space
};

static struct counter *counter_in(struct family *family)
{
    struct counter *counter = must_calloc(1, sizeof *counter);
    *counter = (struct counter){.users = 1, .family = family};
    family->users++;
    return counter;
}

struct counter *counter_new(struct tally *tally)
{
    struct family *family = must_calloc(1, sizeof *family);
    family->tally = tally;
    return counter_in(family);
}

struct counter *counter_shared(struct counter *counter)
{
    counter->users++;
    return counter;
}

// Another thread may have set an annex up after the fork and before the news of it.
struct counter *counter_forked(struct counter *parent, struct space *child)
{
    struct counter *counter = counter_in(parent->family);
    EACH (patcher, parent->patchers) {
        const struct annex *annex = &(*patcher)->annex;
        uint8_t byte;
        (*patcher)->has_copies = true;
        if (!annex->memory.code || (space_read(child, annex->memory.code_address, &byte, 1) &&
                                    space_read(child, annex->table.slots, &byte, 1)))
            arrput(counter->patchers, *patcher);
    }
    return counter;
}

void counter_gather(struct counter *counter)
{
    struct family *family = counter->family;
    if (!family->is_stopped)
        tally_gather(family->tally, family->patchers, family->map);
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
        if ((*patcher)->annex.memory.code)
            routines_make_atomic((*patcher)->annex.memory.code);
        gates_make_atomic(&(*patcher)->gates);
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

struct patcher *counter_patcher(struct counter *counter, struct space *space, pid_t thread,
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

const struct patch *counter_patch_at(struct counter *counter, const struct space *space,
                                     uint64_t address)
{
    struct patcher *patcher = patcher_of(counter, code_map_find(space->regions, address));
    return patcher ? patcher_patch_at(patcher, address) : NULL;
}

void counter_add_arrival(struct counter *counter, uint64_t return_address, uint32_t callee)
{
    tally_add_arrival(counter->family->tally, counter->family->map, return_address, callee);
}

void counter_stop(struct counter *counter, struct space *space)
{
    counter_gather(counter);
    counter->family->is_stopped = true;
    EACH (region, space->regions) {
        struct patcher *patcher = patcher_of(counter, region);
        if (patcher && patcher->annex.memory.code) {
            patcher_remove(patcher, space);
            shared_memory_drop_table(&patcher->annex.memory);
        }
    }
}
