#include "record/calls/call_thunks.h"

static size_t counter_offset(const struct call_thunks *thunks, const struct thunk *thunk)
{
    return thunks->memory->code_size - thunks->memory->near_size +
           (size_t)(thunk - thunks->all) * sizeof(uint64_t);
}

static uint8_t *view_of(const struct call_thunks *thunks, const struct thunk *thunk)
{
    return thunks->memory->code + (thunk->address - thunks->memory->code_address);
}

static void open_one(const struct call_thunks *thunks, const struct thunk *thunk,
                     const struct bypass *bypass)
{
    thunk_open(view_of(thunks, thunk), thunk->address,
               thunks->memory->code_address + counter_offset(thunks, thunk), bypass,
               thunks->are_atomic);
}

static struct callee *callee_of(struct call_thunks *thunks, uint32_t function)
{
    while (arrlenu(thunks->callees) <= function)
        arrput(thunks->callees, (struct callee){0});
    return &thunks->callees[function];
}

void call_thunks_add(struct call_thunks *thunks, struct thunk thunk)
{
    if (arrlenu(thunks->all) < thunks->memory->near_size / sizeof(uint64_t))
        arrput(thunks->all, thunk);
}

void call_thunks_settle(struct call_thunks *thunks)
{
    while (thunks->settled < arrlenu(thunks->all)) {
        struct thunk *thunk = &thunks->all[thunks->settled++];
        struct callee *callee = callee_of(thunks, thunk->callee);
        thunk->next = callee->last_thunk;
        callee->last_thunk = (uint32_t)thunks->settled;
        if (callee->bypass)
            open_one(thunks, thunk, callee->bypass);
    }
}

void call_thunks_open(struct call_thunks *thunks, uint32_t function, const struct bypass *bypass)
{
    struct callee *callee = callee_of(thunks, function);
    for (uint32_t at = callee->bypass ? 0 : callee->last_thunk; at; at = thunks->all[at - 1].next)
        open_one(thunks, &thunks->all[at - 1], bypass);
    callee->bypass = bypass;
}

void call_thunks_shut(struct call_thunks *thunks, uint32_t function, uint64_t entry)
{
    struct callee *callee = callee_of(thunks, function);
    for (uint32_t at = callee->bypass ? callee->last_thunk : 0; at; at = thunks->all[at - 1].next) {
        const struct thunk *thunk = &thunks->all[at - 1];
        thunk_shut(view_of(thunks, thunk), thunk->address,
                   thunk->is_of_tail_call ? thunk->address + CALL_THUNK_SIZE : entry);
    }
    callee->bypass = NULL;
}

void call_thunks_make_atomic(struct call_thunks *thunks)
{
    size_t count = thunks->are_atomic ? 0 : thunks->settled;
    thunks->are_atomic = true;
    for (size_t i = 0; i < count; i++) {
        const struct bypass *bypass = callee_of(thunks, thunks->all[i].callee)->bypass;
        if (bypass)
            open_one(thunks, &thunks->all[i], bypass);
    }
}

uint64_t call_thunks_count(const struct call_thunks *thunks, const struct thunk *thunk)
{
    return *(const uint64_t *)(thunks->memory->code + counter_offset(thunks, thunk));
}

void call_thunks_cleanup(struct call_thunks *thunks)
{
    arrfree(thunks->all);
    arrfree(thunks->callees);
}
