#include "trial/luck.h"

#include "base/array.h"
#include "measure/statistics.h"

#include <math.h>

static struct luck range_of_medians(const double *values, size_t layouts)
{
    struct luck range = {NAN, NAN};
    for (size_t layout = 0; layout < MIN(layouts, arrlenu(values)); layout++) {
        AUTO_ARRAY double *own = NULL;
        for (size_t round = 0; round < arrlenu(values); round++)
            if (layout_in_round(round, layouts) == layout)
                arrput(own, values[round]);
        double median = summarize(own).median;
        range = (struct luck){fmin(range.low, median), fmax(range.high, median)};
    }
    return range;
}

struct luck luck_between(const double *a, const double *b, size_t layouts)
{
    if (MIN(layouts, arrlenu(a)) < 2)
        return (struct luck){NAN, NAN};
    struct luck of_a = range_of_medians(a, layouts), of_b = range_of_medians(b, layouts);
    return (struct luck){of_b.low / of_a.high, of_b.high / of_a.low};
}

bool luck_could_explain(struct luck luck)
{
    return luck.low <= 1 && luck.high >= 1;
}
