// first_use.h: from the order of a module's functions to that of its data.
#pragma once

#include "link/data/data_graph.h"
#include "link/data/data_order.h"
#include "symbols/binary.h"

struct first_use_inputs {
    struct data_graph *graph;
    const char *const *functions; // array, in order
    size_t ran_count;             // of those; the rest are predicted
    bool has_threads;
    bool has_lto;
    // An earlier link of the same objects, or NULL. Only that shows the data that LTO generates.
    const struct elf_file *linked_file;
    const struct binary *linked;
};

// What became of the constants and variables of the user's own that the recorded runs use.
struct data_sectioning {
    uint64_t own_bytes;    // in sections of their own
    uint64_t shared_bytes; // in sections that they share, with all else that is in those
};

// Without the objects: adds to an earlier order the data that an array of functions name in a
// linked module. Variables come only if the order has some.
void order_add_first_uses(struct data_order *order, const char *const *functions,
                          const struct binary *linked, const struct elf_file *linked_file);

struct data_sectioning order_by_first_use(const struct first_use_inputs *inputs,
                                          struct data_order *out);
