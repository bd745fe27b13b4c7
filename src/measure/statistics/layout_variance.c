#include "measure/statistics/layout_variance.h"

#include "base/array.h"
#include "base/random.h"
#include "measure/statistics/statistics.h"

#include <math.h>

enum {
    POLISH_PASSES = 4
};

size_t layout_in_round(size_t side, size_t round, size_t layouts)
{
    struct random random = {side << 32 | round / layouts};
    return (round + random_below(&random, layouts)) % layouts;
}

// Moves what the rounds of each layout have in common from the residuals to its effect.
static void polish(double *residuals, size_t side, double *effects, size_t layouts)
{
    for (size_t layout = 0; layout < layouts; layout++) {
        AUTO_ARRAY double *own = NULL;
        for (size_t round = 0; round < arrlenu(residuals); round++)
            if (layout_in_round(side, round, layouts) == layout)
                arrput(own, residuals[round]);
        double median = summarize(own).median; // NAN for a layout that has not had its turn
        effects[layout] += median;
        for (size_t round = 0; round < arrlenu(residuals); round++)
            if (layout_in_round(side, round, layouts) == layout)
                residuals[round] -= median;
    }
}

struct ratio_range layout_variance(struct layout_series a, struct layout_series b, size_t layouts)
{
    struct ratio_range range = {NAN, NAN};
    if (MIN(layouts, arrlenu(a.values)) < 2 || a.side == b.side)
        return range;
    AUTO_ARRAY double *residuals = NULL;
    for (size_t round = 0; round < arrlenu(a.values); round++) {
        arrput(residuals, log(b.values[round] / a.values[round]));
        if (!isfinite(arrlast(residuals))) // of a count that can be zero
            return range;
    }
    AUTO_FREE double *of_a = must_calloc(layouts, sizeof *of_a);
    AUTO_FREE double *of_b = must_calloc(layouts, sizeof *of_b);
    for (int pass = 0; pass < POLISH_PASSES; pass++) {
        polish(residuals, b.side, of_b, layouts);
        polish(residuals, a.side, of_a, layouts);
    }
    for (size_t i = 0; i < layouts; i++) {
        for (size_t j = 0; j < layouts; j++) {
            double ratio = exp(of_a[i] + of_b[j]);
            range = (struct ratio_range){fmin(range.low, ratio), fmax(range.high, ratio)};
        }
    }
    return range;
}
