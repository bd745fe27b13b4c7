// rust_constants.h: following rustc's nameless constants into a later build.
//
// Their sections are like `.rodata..Lanon.HASH.12`, with a hash of the unit that they come from. A
// wildcard would not do: under LTO one object has all units, and GNU ld would try every such line
// on every such section. So a hash that is gone gives way to the one in the same object that makes
// most of its lines name a section.
#pragma once

#include "link/data/data_graph.h"
#include "link/data/data_order.h"

enum {
    RUST_HASH_DIGITS = 32
};

// The hash in such a section's name, or NULL.
const char *rust_constant_hash(const char *section);
char *rust_constant_with_hash(const char *section, const char *hash); // the caller frees it

bool rust_constants_are_in(const struct data_order *order);
void rust_constants_follow(struct data_order *order, const struct data_graph *graph);
