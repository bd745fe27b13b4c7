// A new input runs mostly the recorded functions, and a few hundred others. Left where they are,
// nearly each of those maps a window of its own, so they can cost as much as all the rest.
//
// No estimate of them is sharp, and sorting by one is worse than doing nothing: it scatters the
// functions of a source file, which tend to run together. So families are sorted only into a few
// wide bands, by their chance for each byte, and keep their link order inside a band.
//
// The same goes for code that only some of the recorded inputs ran. An input of another kind needs
// a few stray functions from all over it, and the likely strays are better off together.
#include "order/predict.h"

#include "order/footprint.h"
#include "order/likelihood.h"
#include "order/link_order.h"
#include "order/ranking.h"

#include <string.h>

// The least chance for each KiB in each band, the likeliest first.
static const double unseen_bands[] = {0.25, 0.03, 0.002};
static const double stray_bands[] = {0.02};

bool prediction_can_pay(const struct workload *workload)
{
    double bytes = 0;
    for (uint32_t i = 0; i < workload_size(workload); i++)
        bytes += padded_size(workload, i);
    return bytes > 2 * WINDOW_BYTES;
}

// Sorts a sequence that is in link order. Returns how many of its functions are in any band.
static size_t sort_into_bands(const struct workload *workload, const enum prospect *prospects,
                              const double *bands, size_t band_count, uint32_t *sequence)
{
    AUTO_FREE struct outlook *outlooks = likelihood(workload, prospects);
    AUTO_FREE double *keys = must_calloc(workload_size(workload), sizeof *keys);
    size_t banded = 0;
    EACH (function, sequence) {
        uint64_t band = 0;
        while (band < band_count && outlooks[*function].chance_per_kib < bands[band])
            band++;
        banded += band < band_count;
        keys[*function] = (double)(band << 32 | link_place(workload, outlooks[*function].family));
    }
    sort_by_key(sequence, keys);
    return banded;
}

// The compiler has said of a cold part that it will not run.
static bool is_predictable(const struct function *function)
{
    return function_is_listable(function) && !strstr(function->names[0], ".cold") &&
           !function_is_startup_glue(function);
}

static enum prospect *prospects_of_unseen(const struct workload *workload)
{
    enum prospect *prospects = must_calloc(workload_size(workload), sizeof *prospects);
    for (uint32_t i = 0; i < workload_size(workload); i++)
        prospects[i] = is_predictable(&workload->functions[i]) ? PROSPECT_OPEN : PROSPECT_NONE;
    EACH (function, workload->ran)
        prospects[*function] = PROSPECT_RUNS;
    return prospects;
}

uint32_t *predict_unseen(const struct workload *workload)
{
    if (!lists_count(&workload->static_graph))
        return NULL;
    AUTO_FREE enum prospect *prospects = prospects_of_unseen(workload);
    uint32_t *sequence = NULL;
    for (uint32_t i = 0; i < workload_size(workload); i++)
        if (prospects[i] == PROSPECT_OPEN)
            arrput(sequence, i);
    link_order_sort(workload, sequence);
    size_t likely =
        sort_into_bands(workload, prospects, unseen_bands, COUNT_OF(unseen_bands), sequence);
    arrsetlen(sequence, likely);
    return sequence;
}

static double chances_of(const struct workload *workload, const struct outlook *outlooks,
                         const uint32_t *sequence)
{
    double sum = 0;
    EACH (function, sequence)
        sum += MIN(1, outlooks[*function].chance_per_kib * padded_size(workload, *function) / 1024);
    return sum;
}

double predict_share_of_chances(const struct workload *workload, const uint32_t *sequence,
                                const uint32_t *predicted)
{
    AUTO_FREE enum prospect *prospects = prospects_of_unseen(workload);
    AUTO_FREE struct outlook *outlooks = likelihood(workload, prospects);
    return chances_of(workload, outlooks, sequence) / chances_of(workload, outlooks, predicted);
}

void predict_within_group(const struct workload *workload, const uint64_t *users, uint32_t *group)
{
    if (!lists_count(&workload->static_graph))
        return;
    AUTO_FREE enum prospect *prospects = must_calloc(workload_size(workload), sizeof *prospects);
    EACH (function, workload->ran)
        prospects[*function] = users[*function] & ~users[group[0]] ? PROSPECT_RUNS : PROSPECT_OPEN;
    sort_into_bands(workload, prospects, stray_bands, COUNT_OF(stray_bands), group);
}
