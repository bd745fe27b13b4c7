#include "record/gates.h"

static size_t counter_offset(const struct gates *gates, const struct gate *gate)
{
    return gates->memory->code_size - gates->memory->near_size +
           (size_t)(gate - gates->all) * sizeof(uint64_t);
}

static uint8_t *view_of(const struct gates *gates, const struct gate *gate)
{
    return gates->memory->code + (gate->address - gates->memory->code_address);
}

static void open_one(const struct gates *gates, const struct gate *gate, uint64_t inside)
{
    gate_open(view_of(gates, gate), gate->address,
              gates->memory->code_address + counter_offset(gates, gate), inside, gates->are_atomic);
}

static struct callee *callee_of(struct gates *gates, uint32_t function)
{
    while (arrlenu(gates->callees) <= function)
        arrput(gates->callees, (struct callee){0});
    return &gates->callees[function];
}

uint64_t gates_add(struct gates *gates, struct code *code, struct gate gate, uint64_t target)
{
    if (arrlenu(gates->all) >= gates->memory->near_size / sizeof(uint64_t))
        return target;
    gate.address = code_add_gate(code, target);
    arrput(gates->all, gate);
    return gate.address;
}

void gates_settle(struct gates *gates)
{
    while (gates->settled < arrlenu(gates->all)) {
        struct gate *gate = &gates->all[gates->settled++];
        struct callee *callee = callee_of(gates, gate->callee);
        gate->next = callee->last_gate;
        callee->last_gate = (uint32_t)gates->settled;
        if (callee->inside)
            open_one(gates, gate, callee->inside);
    }
}

void gates_open(struct gates *gates, uint32_t function, uint64_t inside)
{
    struct callee *callee = callee_of(gates, function);
    for (uint32_t at = callee->inside ? 0 : callee->last_gate; at; at = gates->all[at - 1].next)
        open_one(gates, &gates->all[at - 1], inside);
    callee->inside = inside;
}

void gates_shut(struct gates *gates, uint32_t function, uint64_t entry)
{
    struct callee *callee = callee_of(gates, function);
    for (uint32_t at = callee->inside ? callee->last_gate : 0; at; at = gates->all[at - 1].next)
        gate_shut(view_of(gates, &gates->all[at - 1]), gates->all[at - 1].address, entry);
    callee->inside = 0;
}

void gates_make_atomic(struct gates *gates)
{
    size_t count = gates->are_atomic ? 0 : gates->settled;
    gates->are_atomic = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t inside = callee_of(gates, gates->all[i].callee)->inside;
        if (inside)
            open_one(gates, &gates->all[i], inside);
    }
}

uint64_t gates_count(const struct gates *gates, const struct gate *gate)
{
    return *(const uint64_t *)(gates->memory->code + counter_offset(gates, gate));
}

void gates_cleanup(struct gates *gates)
{
    arrfree(gates->all);
    arrfree(gates->callees);
}
