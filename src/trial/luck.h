// luck.h: how much of a difference could come from where the linker happened to put the code.
//
// Each variant is linked in several layouts, which take turns from round to round. The luck of a
// comparison is the range of its ratio over every pairing of a layout of B with one of A. If layout
// were all that set four of each apart, that range would leave out 1 in 2 trials of 70.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct luck {
    double low, high; // NAN unless at least two layouts were run
};

static inline size_t layout_in_round(size_t round, size_t layouts)
{
    return round % layouts;
}

// `a` and `b` are arrays with a value for each round.
struct luck luck_between(const double *a, const double *b, size_t layouts);
bool luck_could_explain(struct luck luck);
