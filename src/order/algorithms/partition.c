// Recursive bisection, after Dhulipala and others (KDD 2016) and Hoag and others (LCTES 2023).
//
// Cut the items in two halves. A set with L members on the left and R on the right costs
//
//     -(L log(L + 1) + R log(R + 1))
//
// which is least when all are on one side. Work out what each item would save by changing sides,
// and swap the keenest of the left with the keenest of the right for as long as a pair gains.
// Repeat until nothing moves, then do the same inside each half.
//
// All of a round's swaps are chosen from the same counts, so two halves could trade the same items
// for ever. Leaving out a random few breaks that; the seed is fixed.
#include "order/algorithms/partition.h"

#include "base/array.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROUNDS = 20,
    SKIP_ONE_IN = 10,
};

static const float least_gain = 1e-4F; // above rounding error

struct set_state {
    uint32_t members[2]; // on each side
    float gain[2];       // of one leaving that side
};

struct mover {
    float gain;
    uint32_t place; // in the stretch being cut
};

struct partitioner {
    const struct lists *memberships;
    struct random random;
    float *joining; // by n: what a set saves when its nth member arrives on a side
    struct set_state *sets;
    uint32_t *present; // array: the sets that the stretch has members of
    struct mover *movers;
    uint32_t *spare;
};

static void count_members(struct partitioner *partitioner, const uint32_t *items, size_t count)
{
    EACH (set, partitioner->present)
        partitioner->sets[*set] = (struct set_state){0};
    arrsetlen(partitioner->present, 0);
    for (size_t i = 0; i < count; i++) {
        EACH_IN (set, partitioner->memberships, items[i]) {
            uint32_t *members = partitioner->sets[*set].members;
            if (!members[0] && !members[1])
                arrput(partitioner->present, *set);
            members[i >= count / 2]++;
        }
    }
}

static void price_moves(struct partitioner *partitioner, size_t count)
{
    const float *joining = partitioner->joining;
    EACH (index, partitioner->present) {
        struct set_state *set = &partitioner->sets[*index];
        bool has_everyone = set->members[0] + set->members[1] == count;
        for (int side = 0; side < 2 && !has_everyone; side++)
            set->gain[side] = joining[set->members[!side] + 1] - joining[set->members[side]];
    }
}

static int keenest_first(const void *left, const void *right)
{
    const struct mover *a = left, *b = right;
    return a->gain != b->gain ? COMPARE(b->gain, a->gain) : COMPARE(a->place, b->place);
}

static void change_side(struct partitioner *partitioner, uint32_t item, bool from)
{
    EACH_IN (set, partitioner->memberships, item) {
        partitioner->sets[*set].members[from]--;
        partitioner->sets[*set].members[!from]++;
    }
}

// `movers` has the left side's and then the right side's. Returns whether any pair would gain.
static bool swap_keenest(struct partitioner *partitioner, const uint32_t *items, size_t count)
{
    price_moves(partitioner, count);
    size_t half = count / 2;
    struct mover *left = partitioner->movers, *right = left + half;
    for (size_t i = 0; i < count; i++) {
        float gain = 0;
        EACH_IN (set, partitioner->memberships, items[left[i].place])
            gain += partitioner->sets[*set].gain[i >= half];
        left[i].gain = gain;
    }
    qsort(left, half, sizeof *left, keenest_first);
    qsort(right, count - half, sizeof *right, keenest_first);

    size_t i = 0;
    for (; i < half && left[i].gain + right[i].gain > least_gain; i++) {
        if (random_below(&partitioner->random, SKIP_ONE_IN) == 0)
            continue;
        change_side(partitioner, items[left[i].place], false);
        change_side(partitioner, items[right[i].place], true);
        struct mover mover = left[i];
        left[i] = right[i];
        right[i] = mover;
    }
    return i > 0;
}

// Each side keeps the order that its items had.
static void gather_sides(struct partitioner *partitioner, uint32_t *items, size_t count)
{
    uint32_t *is_right = partitioner->spare, *sorted = is_right + count;
    for (size_t i = 0; i < count; i++)
        is_right[partitioner->movers[i].place] = i >= count / 2;
    size_t next[2] = {0, count / 2};
    for (size_t i = 0; i < count; i++)
        sorted[next[is_right[i]]++] = items[i];
    memcpy(items, sorted, count * sizeof *items);
}

static void bisect(struct partitioner *partitioner, uint32_t *items, size_t count)
{
    if (count <= 2)
        return;
    count_members(partitioner, items, count);
    for (uint32_t i = 0; i < count; i++)
        partitioner->movers[i].place = i;
    for (int round = 0; round < MOST_ROUNDS && swap_keenest(partitioner, items, count); round++)
        continue;
    gather_sides(partitioner, items, count);
    bisect(partitioner, items, count / 2);
    bisect(partitioner, items + count / 2, count - count / 2);
}

void partition_arrange(const struct lists *memberships, uint32_t set_count, uint32_t *items,
                       size_t count)
{
    AUTO_FREE float *joining = must_calloc(count + 2, sizeof *joining);
    for (size_t i = 1; i < count + 2; i++) {
        double n = (double)i;
        joining[i] = (float)(n * log2(n + 1) - (n - 1) * log2(n));
    }
    AUTO_FREE struct set_state *sets = must_calloc(set_count, sizeof *sets);
    AUTO_FREE struct mover *movers = must_calloc(count, sizeof *movers);
    AUTO_FREE uint32_t *spare = must_calloc(2 * count, sizeof *spare);
    struct partitioner partitioner = {
        memberships, .joining = joining, .sets = sets, .movers = movers, .spare = spare,
    };
    bisect(&partitioner, items, count);
    arrfree(partitioner.present);
}
