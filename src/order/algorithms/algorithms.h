// algorithms.h: the ways to order what ran. Each returns a sequence of exactly those functions.
#pragma once

#include "order/workload.h"

// For start-up, from the traces.
uint32_t *order_by_partitioning(const struct workload *workload);
// Functions of one group are alike in which runs use them. `groups` gets the number of each
// function's, which rises along the sequence.
uint32_t *order_by_groups(const struct workload *workload, uint32_t *groups);

// For speed, from the arcs and the heat.
uint32_t *order_by_c3(const struct workload *workload);
uint32_t *order_by_cdsort(const struct workload *workload);

// For both: the groups of the first, each led by its hot functions in the order of the second.
uint32_t *order_by_blending(const struct workload *workload, const uint32_t *grouped,
                            const uint32_t *groups, const uint32_t *clustered);
