#include "order/candidates.h"

#include "order/algorithms/algorithms.h"
#include "order/ranking.h"

#include <math.h>
#include <string.h>

const char *const goal_names[] = {"both", "startup", "speed", NULL};
const char *const algorithm_names[] = {"auto", "first-call", "balanced", "groups",
                                       "c3",   "cdsort",     "blend",    NULL};

// The model sees only the recorded inputs. Where it cannot decide, these lists do: each is in the
// order in which the algorithms did on inputs that were not recorded, and ends in a zero.
static const enum algorithm suited[][4] = {
    [GOAL_BOTH] = {ALGORITHM_BLEND, ALGORITHM_GROUPS},
    [GOAL_STARTUP] = {ALGORITHM_GROUPS, ALGORITHM_BALANCED, ALGORITHM_FIRST_CALL},
    [GOAL_SPEED] = {ALGORITHM_CDSORT, ALGORITHM_C3, ALGORITHM_FIRST_CALL},
};

// What the model cannot resolve: a share of each cost, and an amount that is too small to matter.
static const struct layout_cost blur = {.windows = 0.02, .tlb_misses = 0.1};
static const struct layout_cost trifle = {.windows = 1, .tlb_misses = 0.005};

// Some algorithms build on others, so each result is kept.
struct results {
    const struct workload *workload;
    uint32_t *sequences[ALGORITHM_COUNT];
    uint32_t *groups; // by function
};

bool algorithm_needs_calls(enum algorithm algorithm)
{
    return algorithm == ALGORITHM_C3 || algorithm == ALGORITHM_CDSORT ||
           algorithm == ALGORITHM_BLEND;
}

static uint32_t *copy_of(const uint32_t *sequence)
{
    uint32_t *copy = NULL;
    EACH (function, sequence)
        arrput(copy, *function);
    return copy;
}

static const uint32_t *result_of(struct results *results, enum algorithm algorithm)
{
    const struct workload *workload = results->workload;
    uint32_t **kept = &results->sequences[algorithm];
    if (*kept)
        return *kept;
    switch (algorithm) {
    case ALGORITHM_BALANCED:
        return *kept = order_by_partitioning(workload);
    case ALGORITHM_GROUPS:
        return *kept = order_by_groups(workload, results->groups);
    case ALGORITHM_C3:
        return *kept = order_by_c3(workload);
    case ALGORITHM_CDSORT:
        return *kept = order_by_cdsort(workload);
    case ALGORITHM_BLEND:
        return *kept = order_by_blending(workload, result_of(results, ALGORITHM_GROUPS),
                                         results->groups, result_of(results, ALGORITHM_CDSORT));
    default:
        return workload->ran;
    }
}

static void add_candidate(struct results *results, enum algorithm algorithm,
                          struct candidate **candidates)
{
    const uint32_t *sequence = result_of(results, algorithm);
    EACH (other, *candidates)
        if (!sequence || !memcmp(other->sequence, sequence, arrlenu(sequence) * sizeof *sequence))
            return;
    AUTO_FREE uint64_t *addresses = addresses_in_order(results->workload, sequence);
    struct candidate candidate = {algorithm, copy_of(sequence),
                                  layout_cost(results->workload, addresses)};
    arrput(*candidates, candidate);
}

// How far a cost is above the least, in units of what the model can resolve.
static double excess(struct layout_cost cost, struct layout_cost least, enum goal goal)
{
    double startup =
        (cost.windows - least.windows) / (least.windows * blur.windows + trifle.windows);
    double speed = (cost.tlb_misses - least.tlb_misses) /
                   (least.tlb_misses * blur.tlb_misses + trifle.tlb_misses);
    return goal == GOAL_STARTUP ? startup : goal == GOAL_SPEED ? speed : startup + speed;
}

static struct candidate *ranked(struct candidate *candidates, enum goal goal)
{
    struct layout_cost least = {INFINITY, INFINITY};
    EACH (candidate, candidates) {
        least.windows = fmin(least.windows, candidate->cost.windows);
        least.tlb_misses = fmin(least.tlb_misses, candidate->cost.tlb_misses);
    }
    double best = INFINITY;
    EACH (candidate, candidates)
        best = fmin(best, excess(candidate->cost, least, goal));
    AUTO_ARRAY double *keys = NULL;
    EACH (candidate, candidates) {
        double behind = excess(candidate->cost, least, goal) - best;
        candidate->is_close = behind <= 1;
        arrput(keys, candidate->is_close ? 0 : behind);
    }
    AUTO_ARRAY uint32_t *ranks = indexes_below((uint32_t)arrlen(candidates));
    sort_by_key(ranks, keys);
    struct candidate *sorted = NULL;
    EACH (index, ranks)
        arrput(sorted, candidates[*index]);
    return sorted;
}

struct candidate *candidates_make(const struct workload *workload, enum goal goal,
                                  enum algorithm algorithm)
{
    if (workload->total_heat == 0) {
        goal = GOAL_STARTUP;
        algorithm = algorithm_needs_calls(algorithm) ? ALGORITHM_AUTO : algorithm;
    }
    if (!algorithm && goal == GOAL_STARTUP && arrlen(workload->traces) <= 1)
        algorithm = ALGORITHM_FIRST_CALL; // one run maps the same in any order, and reads this best
    if (!algorithm && goal == GOAL_STARTUP && workload->counts.lacks_sizes)
        algorithm = ALGORITHM_FIRST_CALL; // the others fit functions to pages

    AUTO_FREE uint32_t *groups = must_calloc(workload_size(workload), sizeof *groups);
    struct results results = {workload, .groups = groups};
    AUTO_ARRAY struct candidate *candidates = NULL;
    const enum algorithm only[] = {algorithm, 0};
    for (const enum algorithm *next = algorithm ? only : suited[goal]; *next; next++)
        add_candidate(&results, *next, &candidates);
    for (size_t i = 0; i < COUNT_OF(results.sequences); i++)
        arrfree(results.sequences[i]);
    return ranked(candidates, goal);
}

bool candidates_would_admit(const struct candidate *candidates, struct layout_cost cost,
                            enum goal goal)
{
    return excess(cost, candidates->cost, goal) <= 1;
}

void candidates_cleanup(struct candidate **candidates)
{
    EACH (candidate, *candidates)
        arrfree(candidate->sequence);
    arrfree(*candidates);
}
