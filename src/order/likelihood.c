// Nearly all that a new input adds is a few steps of the static graph away from code that is known
// to run, so chances are passed along that graph.
//
// A function that runs takes a reference that it never took with a small chance, the greater the
// more of its others it did take. A newly reached one takes each of its own with a large chance,
// the smaller the more it has. Either is likelier if the target is at home in the running code:
// if its neighbours in link order run, or the functions that it calls itself.
//
// A function that is reached mostly through one other new function joins that one's family. The two
// come and go together, so side by side they map one window rather than two.
#include "order/likelihood.h"

#include "order/link_order.h"
#include "order/ranking.h"

#include <math.h>

static const double chance_of_new_path = 0.04;
static const double chance_of_onward_path = 0.3;
static const double neighbours_fading = 0.9; // for each function further away
static const double neighbours_say = 0.4;    // these three are exponents
static const double callees_say = 0.5;
static const double nearby_families_say = 0.25;
static const double least_share_of_parent = 0.25;
static const double most_family_bytes = 65536;

enum {
    STEPS = 8,
    FEW_CALLERS = 20, // that it calls a function with more says little of a caller
};

struct node {
    bool is_live; // it runs, or is a table that such a function refers to
    uint32_t callers;
    double appeal; // how much likelier than others it is to be the target of a new path
    double daring; // the chance that it takes an untaken reference, if it runs
    double chance;
    uint32_t parent; // its likeliest way in, or itself
    double inflow, inflow_from_parent;
    double family_size; // with its descendants
};

struct estimator {
    const struct workload *workload;
    const struct lists *graph;
    const enum prospect *prospects;
    uint32_t function_count, node_count;
    struct node *nodes;
};

// Replaces each value with the average of those around it.
static void blur(double *values, uint32_t count)
{
    AUTO_FREE double *behind = must_calloc(count, sizeof *behind);
    for (uint32_t i = 1; i < count; i++)
        behind[i] = behind[i - 1] + (values[i - 1] - behind[i - 1]) * (1 - neighbours_fading);
    double ahead = 0;
    for (uint32_t i = count; i-- > 0;) {
        double own = values[i];
        values[i] = (behind[i] + ahead) / 2;
        ahead += (own - ahead) * (1 - neighbours_fading);
    }
}

static void count_callers(struct estimator *estimator)
{
    struct node *nodes = estimator->nodes;
    for (uint32_t i = 0; i < estimator->function_count; i++) {
        nodes[i].is_live = estimator->prospects[i] == PROSPECT_RUNS;
        EACH_IN (target, estimator->graph, i) {
            nodes[*target].callers++;
            nodes[*target].is_live |= nodes[i].is_live && *target >= estimator->function_count;
        }
    }
}

static void judge_by_references(struct estimator *estimator)
{
    for (uint32_t i = 0; i < estimator->node_count; i++) {
        if (i < estimator->function_count && estimator->prospects[i] == PROSPECT_NONE)
            continue;
        struct node *node = &estimator->nodes[i];
        double all = lists_length(estimator->graph, i), taken = 0, telling = 0;
        EACH_IN (index, estimator->graph, i) {
            const struct node *target = &estimator->nodes[*index];
            taken += target->is_live;
            telling += target->is_live && target->callers < FEW_CALLERS;
        }
        node->chance = node->is_live;
        node->appeal = pow((1 + telling) / 2, callees_say);
        node->daring = node->is_live ? chance_of_new_path * sqrt((taken + 0.3) / (all + 1))
                                     : chance_of_onward_path / pow(1 + (all - taken) / 4, 0.75);
    }
}

static void judge_by_neighbours(struct estimator *estimator)
{
    const struct workload *workload = estimator->workload;
    uint32_t count = estimator->function_count;
    AUTO_FREE double *share_live = must_calloc(count, sizeof *share_live);
    double live = 1;
    for (uint32_t i = 0; i < count; i++)
        live += share_live[link_place(workload, i)] = estimator->nodes[i].is_live;
    blur(share_live, count);
    for (uint32_t i = 0; i < count; i++)
        if (estimator->prospects[i] == PROSPECT_OPEN)
            estimator->nodes[i].appeal *=
                pow(0.1 + share_live[link_place(workload, i)] * count / live, neighbours_say);
}

static void pass_chances_on(struct estimator *estimator)
{
    struct node *nodes = estimator->nodes;
    for (uint32_t i = 0; i < estimator->node_count; i++) {
        nodes[i].inflow = nodes[i].inflow_from_parent = 0;
        nodes[i].parent = i;
    }
    for (uint32_t i = 0; i < estimator->node_count; i++) {
        double outflow = nodes[i].chance * nodes[i].daring;
        if (outflow == 0)
            continue;
        EACH_IN (index, estimator->graph, i) {
            struct node *target = &nodes[*index];
            target->inflow += outflow;
            if (outflow > target->inflow_from_parent) {
                target->inflow_from_parent = outflow;
                target->parent = i;
            }
        }
    }
    for (struct node *node = nodes; node < nodes + estimator->node_count; node++)
        if (!node->is_live)
            node->chance = -expm1(-node->inflow * node->appeal);
}

static bool is_hopeful(const struct node *node)
{
    return !node->is_live && node->chance > 0;
}

static uint32_t *hopefuls_least_likely_first(const struct estimator *estimator)
{
    AUTO_ARRAY double *chances = NULL;
    uint32_t *indexes = NULL;
    for (uint32_t i = 0; i < estimator->node_count; i++) {
        arrput(chances, estimator->nodes[i].chance);
        if (is_hopeful(&estimator->nodes[i]))
            arrput(indexes, i);
    }
    sort_by_key(indexes, chances);
    return indexes;
}

// Leaves each node's parent as the head of its family. A child is always less likely than its
// parent, so one pass up adds the sizes, and one pass down names the heads.
static void form_families(struct estimator *estimator)
{
    struct node *nodes = estimator->nodes;
    AUTO_ARRAY uint32_t *hopefuls = hopefuls_least_likely_first(estimator);
    EACH (index, hopefuls) {
        struct node *node = &nodes[*index], *parent = &nodes[node->parent];
        node->family_size += *index < estimator->function_count
                                 ? padded_size(estimator->workload, *index)
                                 : USUAL_ALIGNMENT;
        if (!parent->is_live && parent->chance > node->chance &&
            node->inflow_from_parent >= least_share_of_parent * node->inflow &&
            node->family_size <= most_family_bytes)
            parent->family_size += node->family_size;
        else
            node->parent = *index;
    }
    for (size_t i = arrlenu(hopefuls); i-- > 0;)
        nodes[hopefuls[i]].parent = nodes[nodes[hopefuls[i]].parent].parent;
}

// Each family's chance is drawn towards those of the families around it, so that the functions of
// one source file tend to stay together.
static struct outlook *outlooks_of(const struct estimator *estimator)
{
    const struct node *nodes = estimator->nodes;
    AUTO_FREE double *chances = must_calloc(estimator->node_count, sizeof *chances);
    AUTO_FREE double *sizes = must_calloc(estimator->node_count, sizeof *sizes);
    for (uint32_t i = 0; i < estimator->node_count; i++) {
        if (is_hopeful(&nodes[i]) && nodes[i].parent == i) {
            uint32_t place = link_place(estimator->workload, i);
            chances[place] = nodes[i].chance;
            sizes[place] = nodes[i].family_size;
        }
    }
    blur(chances, estimator->node_count);
    blur(sizes, estimator->node_count);

    struct outlook *outlooks = must_calloc(estimator->function_count, sizeof *outlooks);
    for (uint32_t i = 0; i < estimator->function_count; i++) {
        outlooks[i].family = i;
        if (!is_hopeful(&nodes[i]))
            continue;
        uint32_t head = nodes[i].parent, place = link_place(estimator->workload, head);
        double own = nodes[head].chance / nodes[head].family_size;
        double nearby = (chances[place] + own) / (sizes[place] + 1);
        outlooks[i] = (struct outlook){head, 1024 * own * pow(nearby / own, nearby_families_say)};
    }
    return outlooks;
}

struct outlook *likelihood(const struct workload *workload, const enum prospect *prospects)
{
    uint32_t node_count = lists_count(&workload->static_graph);
    AUTO_FREE struct node *nodes = must_calloc(node_count, sizeof *nodes);
    struct estimator estimator = {
        workload, &workload->static_graph, prospects, workload_size(workload), node_count, nodes,
    };
    count_callers(&estimator);
    judge_by_references(&estimator);
    judge_by_neighbours(&estimator);
    for (int step = 0; step < STEPS; step++)
        pass_chances_on(&estimator);
    form_families(&estimator);
    return outlooks_of(&estimator);
}
