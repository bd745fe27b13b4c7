// layout_variance.h: how much of a difference could come from where the code happens to lie.
//
// Each side comes in several layouts, which take turns from round to round. The variance of a
// comparison is the range of its ratio over every pairing of a layout of B with one of A. If layout
// were all that set four of each apart, that range would leave out 1 in 2 cases of 70.
//
// A machine drifts from round to round by more than layouts differ. So their effects are taken from
// each round's ratio, as log(B / A) = effect of B's layout + effect of A's, by median polish.
#pragma once

#include <stddef.h>

struct ratio_range {
    double low, high; // NAN if it is not known
};

// A side goes through all its layouts before it repeats one, out of step with the other sides.
size_t layout_in_round(size_t side, size_t round, size_t layouts);

struct layout_series {
    size_t side;
    const double *values; // array, one for each round
};
// It is known once two layouts have been run.
struct ratio_range layout_variance(struct layout_series a, struct layout_series b, size_t layouts);
