// parallel.h: for work that a program is kept waiting for.
#pragma once

#include <stddef.h>

enum {
    MOST_PARTS = 8
};

struct part {
    size_t number;     // below MOST_PARTS
    size_t start, end; // its share of the items
};

// Shares the items among the CPUs, at least `least` to each, and returns when all are done.
void in_parallel(size_t count, size_t least, void (*work)(struct part part, void *context),
                 void *context);
