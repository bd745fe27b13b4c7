// chains.h: runs of functions that are to lie end to end, as call-graph clustering builds them.
#pragma once

#include "order/workload.h"

#define END_OF_CHAIN UINT32_MAX

struct chain {
    uint32_t first, last;
    uint32_t length; // 0 once it has been joined to another
    double size, heat;
    double origin; // the position of its first function
};

// A function's place in its chain.
struct chain_link {
    uint32_t chain, next;
    double position;
};

struct chains {
    const struct workload *workload;
    struct chain *chains;     // each is named after one of its functions
    struct chain_link *links; // by function
};

// Each function starts as a chain of its own.
struct chains chains_make(const struct workload *workload);
void chains_cleanup(struct chains *chains);

static inline struct chain *chain_of(const struct chains *chains, uint32_t function)
{
    return &chains->chains[chains->links[function].chain];
}

// In bytes from the start of its chain.
static inline double offset_in_chain(const struct chains *chains, uint32_t function)
{
    return chains->links[function].position - chain_of(chains, function)->origin;
}

static inline double chain_density(const struct chain *chain)
{
    return chain->heat / chain->size;
}

// Takes time by the shorter of the two. Returns whichever of them now has both.
struct chain *chains_join(struct chains *chains, struct chain *front, struct chain *back);

// The sequence of all that ran, the densest chains first.
uint32_t *chains_by_density(const struct chains *chains);
