// luck.h: how much of a difference could come from where the linker happened to put the code.
//
// Each variant is linked in several layouts, which take turns from round to round. The luck of a
// comparison is the range of its ratio over every pairing of a layout of B with one of A. If layout
// were all that set four of each apart, that range would leave out 1 in 2 trials of 70.
//
// A machine drifts from round to round by more than layouts differ. So their effects are taken from
// each round's ratio, as log(B / A) = effect of B's layout + effect of A's, by median polish.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct luck {
    double low, high; // NAN unless at least two layouts were run
};

// A side goes through all its layouts before it repeats one, out of step with the other sides.
size_t layout_in_round(size_t side, size_t round, size_t layouts);

struct series {
    size_t side;
    const double *values; // array, one for each round
};
struct luck luck_between(struct series a, struct series b, size_t layouts);
bool luck_could_explain(struct luck luck);
