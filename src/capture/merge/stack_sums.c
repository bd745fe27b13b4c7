#include "capture/merge/stack_sums.h"

uint32_t stack_sums_frame(struct stack_sums *sums, struct frame frame)
{
    struct profile *profile = sums->profile;
    uint32_t at = hash_index_claim(&sums->frames, KEYED(profile->frames, sizeof frame), &frame);
    if (at == arrlenu(profile->frames)) {
        arrput(profile->frames, frame);
        arrput(sums->sample_numbers, 0);
    }
    return at;
}

void stack_sums_add(struct stack_sums *sums, const struct stack_sample *sample)
{
    struct profile *profile = sums->profile;
    uint32_t *number = &sums->sample_numbers[sample->frame];
    if (!*number) {
        arrput(profile->samples, (struct stack_sample){.frame = sample->frame});
        *number = (uint32_t)arrlen(profile->samples);
    }
    count_add(&profile->samples[*number - 1].count, sample->count);
    count_add(&profile->samples[*number - 1].weight, sample->weight);
}

void stack_sums_add_cost(struct stack_sums *sums, const struct call_cost *cost)
{
    struct profile *profile = sums->profile;
    size_t key_size = offsetof(struct call_cost, is_reentry) + sizeof cost->is_reentry;
    uint32_t at = hash_index_claim(&sums->costs, KEYED(profile->call_costs, key_size), cost);
    if (at == arrlenu(profile->call_costs))
        arrput(profile->call_costs,
               ((struct call_cost){cost->caller, cost->callee, cost->is_reentry}));
    count_add(&profile->call_costs[at].count, cost->count);
    count_add(&profile->call_costs[at].weight, cost->weight);
}

void stack_sums_cleanup(struct stack_sums *sums)
{
    hash_index_cleanup(&sums->costs);
    hash_index_cleanup(&sums->frames);
    arrfree(sums->sample_numbers);
}
