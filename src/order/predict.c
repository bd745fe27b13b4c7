// A new input runs mostly the recorded functions, and a few hundred others. Left where they are,
// nearly each of those maps a window of its own, so they can cost as much as all the rest.
//
// First, how likely is each to run? Nearly all are reached from recorded code in a few steps of the
// static graph. A recorded function takes a reference that it never took with a small chance, the
// greater the more of its others it did take. A new function takes each of its own with a large
// chance, the smaller the more it has. Either is likelier if its target's neighbours in link order
// ran, since they are of the same source file. These chances are passed along the graph.
//
// No such guess is sharp, and sorting by it alone is worse than doing nothing: it scatters
// functions that run together. So two things are kept whole. A function that is reached mostly
// through one other new function joins that one's family, to lie beside it. And families are sorted
// only into a few wide bands, by chance for each byte, inside which they keep their link order.
#include "order/predict.h"

#include "order/footprint.h"
#include "order/ranking.h"

#include <math.h>
#include <string.h>

// The result changes little if any one of these is halved or doubled.
static const double chance_of_new_path = 0.04;
static const double chance_of_onward_path = 0.3;
static const double neighbours_fading = 0.9;
static const double neighbours_say = 0.25;
static const double least_share_of_parent = 0.25;
static const double most_family_bytes = 16384;
static const double least_chance_per_kib = 0.004;
static const double band_ratio = 8;
static const double cov_power = 0.5;
static const double onward_power = 0.75;
static const double top_band = 3;

enum {
    STEPS = 8,
    LEAST_WINDOWS = 2, // of code that did not run
};

struct node {
    bool is_live;  // it ran, or it is a table that such a function refers to
    double appeal; // how much likelier than others it is to be the target of a new path
    double daring; // the chance that it takes one of its untaken references, if it runs
    double chance;
    uint32_t parent; // its likeliest way in, or itself
    double inflow, inflow_from_parent;
    double family_size; // with its descendants
};

struct predictor {
    const struct workload *workload;
    const struct lists *graph;
    struct node *nodes;
    uint32_t count;
};

bool prediction_can_pay(const struct workload *workload)
{
    double unseen = 0;
    for (uint32_t i = 0; i < workload_size(workload); i++)
        unseen += padded_size(workload, i);
    EACH (function, workload->ran)
        unseen -= padded_size(workload, *function);
    return unseen >= LEAST_WINDOWS * WINDOW_BYTES;
}

static void mark_live(struct predictor *predictor)
{
    EACH (function, predictor->workload->ran) {
        predictor->nodes[*function].is_live = true;
        EACH_IN (target, predictor->graph, *function)
            if (*target >= workload_size(predictor->workload))
                predictor->nodes[*target].is_live = true;
    }
}

// The compiler has said of a cold part that it will not run.
static bool is_predictable(const struct function *function)
{
    return function_is_listable(function) && !strstr(function->names[0], ".cold") &&
           !function_is_startup_glue(function);
}

static void judge_targets(struct predictor *predictor)
{
    const struct workload *workload = predictor->workload;
    struct node *nodes = predictor->nodes;
    uint32_t count = workload_size(workload);
    double behind = 0, ahead = 0; // the share of the functions on that side that ran
    for (uint32_t i = 0, j = count - 1; i < count; i++, j--) {
        nodes[i].appeal += behind / 2;
        nodes[j].appeal += ahead / 2;
        behind += (nodes[i].is_live - behind) * (1 - neighbours_fading);
        ahead += (nodes[j].is_live - ahead) * (1 - neighbours_fading);
    }
    double usual = (double)arrlen(workload->ran) / count;
    for (uint32_t i = 0; i < predictor->count; i++) {
        if (i >= count)
            nodes[i].appeal = 1;
        else if (is_predictable(&workload->functions[i]))
            nodes[i].appeal = pow(0.1 + nodes[i].appeal / usual, neighbours_say);
        else
            nodes[i].appeal = 0;
    }
}

static void judge_sources(struct predictor *predictor)
{
    for (uint32_t i = 0; i < predictor->count; i++) {
        struct node *node = &predictor->nodes[i];
        double all = lists_length(predictor->graph, i), taken = 0;
        EACH_IN (target, predictor->graph, i)
            taken += predictor->nodes[*target].is_live;
        node->chance = node->is_live;
        node->daring = node->is_live
                           ? chance_of_new_path * pow((taken + 0.3) / (all + 1), cov_power)
                           : chance_of_onward_path / pow(1 + (all - taken) / 4, onward_power);
    }
}

static void pass_chances_on(struct predictor *predictor)
{
    struct node *nodes = predictor->nodes;
    for (uint32_t i = 0; i < predictor->count; i++) {
        nodes[i].inflow = nodes[i].inflow_from_parent = 0;
        nodes[i].parent = i;
    }
    for (uint32_t i = 0; i < predictor->count; i++) {
        double outflow = nodes[i].chance * nodes[i].daring;
        EACH_IN (index, predictor->graph, i) {
            struct node *target = &nodes[*index];
            target->inflow += outflow;
            if (outflow > target->inflow_from_parent) {
                target->inflow_from_parent = outflow;
                target->parent = i;
            }
        }
    }
    for (struct node *node = nodes; node < nodes + predictor->count; node++)
        if (!node->is_live)
            node->chance = -expm1(-node->inflow * node->appeal);
}

// The nodes that might run, the least likely first.
static uint32_t *hopefuls(const struct predictor *predictor)
{
    AUTO_ARRAY double *chances = NULL;
    uint32_t *indexes = NULL;
    for (uint32_t i = 0; i < predictor->count; i++) {
        arrput(chances, predictor->nodes[i].chance);
        if (!predictor->nodes[i].is_live && chances[i] > 0)
            arrput(indexes, i);
    }
    sort_by_key(indexes, chances);
    return indexes;
}

// Leaves each node's parent as the head of its family. A child is always less likely than its
// parent, so one pass up adds the sizes, and one pass down names the heads.
static void form_families(struct predictor *predictor, const uint32_t *least_likely_first)
{
    struct node *nodes = predictor->nodes;
    EACH (index, least_likely_first) {
        struct node *node = &nodes[*index], *parent = &nodes[node->parent];
        if (*index < workload_size(predictor->workload))
            node->family_size += padded_size(predictor->workload, *index);
        if (!parent->is_live && parent->chance > node->chance &&
            node->inflow_from_parent >= least_share_of_parent * node->inflow &&
            node->family_size <= most_family_bytes)
            parent->family_size += node->family_size;
        else
            node->parent = *index;
    }
    for (size_t i = arrlenu(least_likely_first); i-- > 0;) {
        struct node *node = &nodes[least_likely_first[i]];
        node->parent = nodes[node->parent].parent;
    }
}

// From 0 for the least likely that is worth listing.
static double band_of(const struct node *head)
{
    double chance_per_kib = head->chance * 1024 / head->family_size;
    return fmin(top_band, floor(log(chance_per_kib / least_chance_per_kib) / log(band_ratio)));
}

uint32_t *predict(const struct workload *workload, const struct lists *graph)
{
    if (!lists_count(graph) || !workload->ran)
        return NULL;
    AUTO_FREE struct node *nodes = must_calloc(lists_count(graph), sizeof *nodes);
    struct predictor predictor = {workload, graph, nodes, lists_count(graph)};
    mark_live(&predictor);
    judge_targets(&predictor);
    judge_sources(&predictor);
    for (int step = 0; step < STEPS; step++)
        pass_chances_on(&predictor);
    AUTO_ARRAY uint32_t *least_likely_first = hopefuls(&predictor);
    form_families(&predictor, least_likely_first);

    AUTO_FREE double *keys = must_calloc(workload_size(workload), sizeof *keys);
    uint32_t *sequence = NULL;
    for (uint32_t i = 0; i < workload_size(workload); i++) {
        if (nodes[i].is_live || nodes[i].chance == 0)
            continue;
        double band = band_of(&nodes[nodes[i].parent]);
        keys[i] = nodes[i].parent - band * predictor.count;
        if (band >= 0)
            arrput(sequence, i);
    }
    sort_by_key(sequence, keys);
    return sequence;
}
