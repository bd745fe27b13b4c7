// Clustering from the bottom up: join the two clusters that are cheapest to mix, until one is left.
//
// If a run uses the share u of a cluster's bytes, it is taken to map the share sqrt(u): more than
// it uses, and the more so the less it uses. Of the four ways to put two clusters end to end, the
// one with the most alike ends is taken. Unlike bisection, this weighs functions by size and runs
// by weight, and is never forced to cut through a group.
#include "order/algorithms/neighbours.h"

#include "order/algorithms/partition.h"
#include "order/footprint.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CLUSTERS = 1024 // joining takes time by the square
};

struct usage {
    double size;
    double used[MOST_RUNS]; // bytes, by trace
};

struct cluster {
    uint32_t *groups; // array; NULL once it has been joined to another
    struct usage usage;
    double cost;
    uint32_t partner; // the cheapest to join
    double joining_cost;
};

struct joiner {
    const struct trace *traces;
    const struct group *groups;
    struct cluster *clusters; // array
};

static void add_usage(struct usage *usage, uint64_t users, double bytes)
{
    usage->size += bytes;
    for (; users; users &= users - 1)
        usage->used[__builtin_ctzll(users)] += bytes;
}

// The bytes that an average run maps if the two are mixed.
static double cost_of_mix(const struct joiner *joiner, const struct usage *a, const struct usage *b)
{
    double cost = 0;
    for (size_t i = 0; i < arrlenu(joiner->traces); i++)
        cost += joiner->traces[i].share * sqrt(a->used[i] + b->used[i]);
    return cost * sqrt(a->size + b->size);
}

static void consider(const struct joiner *joiner, struct cluster *cluster,
                     const struct cluster *other, double joining_cost)
{
    if (joining_cost < cluster->joining_cost) {
        cluster->joining_cost = joining_cost;
        cluster->partner = (uint32_t)(other - joiner->clusters);
    }
}

static void find_partner(const struct joiner *joiner, struct cluster *cluster)
{
    cluster->joining_cost = INFINITY;
    EACH (other, joiner->clusters) {
        if (other == cluster || !other->groups)
            continue;
        double cost =
            cost_of_mix(joiner, &cluster->usage, &other->usage) - cluster->cost - other->cost;
        consider(joiner, cluster, other, cost);
        consider(joiner, other, cluster, cost);
    }
}

// Of the first window, or the last.
static struct usage usage_at_end(const struct joiner *joiner, const uint32_t *groups, bool is_last)
{
    struct usage usage = {0};
    size_t count = arrlenu(groups);
    for (size_t i = 0; i < count && usage.size < WINDOW_BYTES; i++) {
        const struct group *group = &joiner->groups[groups[is_last ? count - 1 - i : i]];
        add_usage(&usage, group->users, fmin(group->size, WINDOW_BYTES - usage.size));
    }
    return usage;
}

static double difference(const struct joiner *joiner, const struct usage *a, const struct usage *b)
{
    double sum = 0;
    for (size_t i = 0; i < arrlenu(joiner->traces); i++)
        sum += joiner->traces[i].share * fabs(a->used[i] / a->size - b->used[i] / b->size);
    return sum;
}

static void face_each_other(const struct joiner *joiner, uint32_t *front, uint32_t *back)
{
    int best = 0;
    double least = INFINITY;
    for (int turns = 0; turns < 4; turns++) {
        struct usage a = usage_at_end(joiner, front, !(turns & 1));
        struct usage b = usage_at_end(joiner, back, turns & 2);
        if (difference(joiner, &a, &b) < least) {
            least = difference(joiner, &a, &b);
            best = turns;
        }
    }
    if (best & 1)
        array_reverse(front);
    if (best & 2)
        array_reverse(back);
}

// Returns the cluster that has both.
static struct cluster *join_cheapest(struct joiner *joiner)
{
    struct cluster *front = NULL;
    EACH (cluster, joiner->clusters)
        if (cluster->groups && (!front || cluster->joining_cost < front->joining_cost))
            front = cluster;
    struct cluster *back = &joiner->clusters[front->partner];
    face_each_other(joiner, front->groups, back->groups);
    EACH (group, back->groups) {
        arrput(front->groups, *group);
        add_usage(&front->usage, joiner->groups[*group].users, joiner->groups[*group].size);
    }
    front->cost = cost_of_mix(joiner, &front->usage, &(struct usage){0});
    arrfree(back->groups);
    EACH (cluster, joiner->clusters) {
        const struct cluster *partner = &joiner->clusters[cluster->partner];
        if (cluster->groups && (cluster == front || partner == front || partner == back))
            find_partner(joiner, cluster);
    }
    return front;
}

// Too many groups are first lined up by partitioning, so that neighbours can start as one cluster.
static void partition_groups(const struct joiner *joiner, uint32_t *groups)
{
    CLEANUP(lists) struct lists memberships = {0};
    EACH (group, joiner->groups) {
        lists_open(&memberships);
        for (uint64_t users = group->users; users; users &= users - 1)
            lists_add(&memberships, (uint32_t)__builtin_ctzll(users));
    }
    partition_arrange(&memberships, MOST_RUNS, groups, arrlenu(groups));
}

static void start_clusters(struct joiner *joiner, uint32_t *groups)
{
    size_t each = howmany(arrlenu(groups), MOST_CLUSTERS);
    if (each > 1)
        partition_groups(joiner, groups);
    for (size_t i = 0; i < arrlenu(groups); i++) {
        if (i % each == 0)
            arrput(joiner->clusters, (struct cluster){.joining_cost = INFINITY});
        struct cluster *cluster = &arrlast(joiner->clusters);
        arrput(cluster->groups, groups[i]);
        add_usage(&cluster->usage, joiner->groups[groups[i]].users, joiner->groups[groups[i]].size);
        cluster->cost = cost_of_mix(joiner, &cluster->usage, &(struct usage){0});
    }
    EACH (cluster, joiner->clusters)
        find_partner(joiner, cluster);
}

void neighbours_arrange(const struct trace *traces, const struct group *groups, uint32_t *lineup)
{
    struct joiner joiner = {traces, groups};
    start_clusters(&joiner, lineup);
    struct cluster *whole = joiner.clusters;
    for (size_t left = arrlenu(joiner.clusters); left > 1; left--)
        whole = join_cheapest(&joiner);
    memcpy(lineup, whole->groups, arrlenu(lineup) * sizeof *lineup);
    arrfree(whole->groups);
    arrfree(joiner.clusters);

    struct usage first = {0}, last = {0}, none = {0};
    add_usage(&first, groups[lineup[0]].users, 1);
    add_usage(&last, groups[arrlast(lineup)].users, 1);
    if (cost_of_mix(&joiner, &last, &none) > cost_of_mix(&joiner, &first, &none))
        array_reverse(lineup);
}
