#include "measure/statistics/statistics.h"

#include "base/array.h"

#include <math.h>

static double quantile(const double *sorted, double fraction)
{
    double position = fraction * (double)(arrlen(sorted) - 1);
    size_t below = (size_t)position;
    double between = position - (double)below;
    return between == 0 ? sorted[below]
                        : sorted[below] * (1 - between) + sorted[below + 1] * between;
}

static bool rejects(size_t pairs, size_t above, double alpha)
{
    double n = (double)pairs, k = (double)above;
    return n * M_LN2 + lgamma(k + 1) + lgamma(n - k + 1) - lgamma(n + 2) >= -log(alpha);
}

size_t least_pairs(double alpha)
{
    size_t pairs = 1;
    while (!rejects(pairs, 0, alpha))
        pairs++;
    return pairs;
}

// A difference counts only if it is both certain and, by the best estimate, larger than the margin.
static enum verdict verdict_of(const struct estimate *estimate, double margin)
{
    if (estimate->low >= 1 - margin && estimate->high <= 1 + margin)
        return VERDICT_EQUIVALENT;
    if (estimate->high < 1 && estimate->ratio < 1 - margin)
        return VERDICT_FASTER;
    if (estimate->low > 1 && estimate->ratio > 1 + margin)
        return VERDICT_SLOWER;
    return VERDICT_UNDECIDED;
}

struct estimate estimate_ratio(const double *a, const double *b, double alpha, double margin)
{
    size_t pairs = arrlenu(a);
    struct estimate estimate = {.ratio = NAN, .low = 0, .high = INFINITY};
    if (pairs == 0)
        return estimate;
    AUTO_ARRAY double *differences = NULL;
    for (size_t i = 0; i < pairs; i++)
        arrput(differences, a[i] == b[i] ? 0 : log(b[i] / a[i]));
    SORT(differences, compare_double);

    double ratio = exp(quantile(differences, 0.5));
    estimate.ratio = isfinite(ratio) ? ratio : NAN;
    size_t rejected = LOWER_BOUND(k, pairs / 2, rejects(pairs, k, alpha)); // at each end
    if (rejected > 0) {
        estimate.low = exp(differences[rejected - 1]);
        estimate.high = exp(differences[pairs - rejected]);
    }
    estimate.verdict = verdict_of(&estimate, margin);
    return estimate;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_UNDECIDED] = "undecided",
        [VERDICT_FASTER] = "faster",
        [VERDICT_SLOWER] = "slower",
        [VERDICT_EQUIVALENT] = "equivalent",
    };
    return names[verdict];
}

struct summary summarize(const double *values)
{
    if (!values)
        return (struct summary){NAN, NAN, NAN, NAN};
    AUTO_ARRAY double *sorted = NULL;
    double sum = 0;
    EACH (value, values) {
        arrput(sorted, *value);
        sum += *value;
    }
    SORT(sorted, compare_double);
    double median = quantile(sorted, 0.5);
    return (struct summary){
        .median = median,
        .mean = sum / (double)arrlen(sorted),
        .p95 = quantile(sorted, 0.95),
        .spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / median,
    };
}
