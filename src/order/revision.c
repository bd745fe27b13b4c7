// Order files are committed, so a small change of source should change few lines. The algorithms
// cannot promise that: a count that differs by one may join other chains, and threads make their
// first calls in another order each run.
//
// So the earlier order is mended. What is gone goes, what is new follows its neighbour in the fresh
// order, and the rest stays. If the model can tell the result from the fresh order, that is taken.
#include "order/revision.h"

#include "order/predict.h"

// Some functions run in one recording and not in the next. To drop them would change the file
// each time.
static const double most_idle_share = 0.02; // of the bytes that ran
// A cold start reads best in the order of first calls, which the model does not see.
static const double least_share_in_turn = 0.8;
// Of the fresh predictions.
static const double least_share_of_chances = 0.9, most_share_of_bytes = 1.25;

// By function: its place in a sequence, from 1; or 0 if it is not in it. The caller frees it.
static uint32_t *places_in(const struct workload *workload, const uint32_t *sequence)
{
    uint32_t *places = must_calloc(workload_size(workload), sizeof *places);
    EACH (function, sequence)
        places[*function] = (uint32_t)(function - sequence) + 1;
    return places;
}

static uint32_t *without(const struct workload *workload, const uint32_t *sequence,
                         const uint32_t *others)
{
    AUTO_FREE uint32_t *places = places_in(workload, others);
    uint32_t *rest = NULL;
    EACH (function, sequence)
        if (!places[*function])
            arrput(rest, *function);
    return rest;
}

static double bytes_of(const struct workload *workload, const uint32_t *sequence)
{
    double bytes = 0;
    EACH (function, sequence)
        bytes += padded_size(workload, *function);
    return bytes;
}

struct reading {
    uint32_t *ran, *predicted; // places in the fresh sequences
    bool *is_taken;            // by function
    uint32_t *sequence;
};

// Lowest for what ran first, and highest for what the fresh order lacks.
static uint64_t fresh_rank(const struct reading *reading, size_t function)
{
    return (uint64_t)(reading->ran[function] - 1) << 32 | (reading->predicted[function] - 1);
}

static void take(struct reading *reading, size_t function)
{
    if (!reading->is_taken[function])
        arrput(reading->sequence, (uint32_t)function);
    reading->is_taken[function] = true;
}

// Of statics that share a name, the line stands for those that ran, or else for the likeliest. Of
// functions that only a hash tells apart, each line stands for one.
static void take_line(struct reading *reading, const struct earlier_line *line)
{
    const size_t *best = NULL;
    EACH (at, line->functions)
        if ((line->is_exact || !reading->is_taken[*at]) &&
            (!best || fresh_rank(reading, *at) < fresh_rank(reading, *best)))
            best = at;
    if (best)
        take(reading, *best);
    EACH (at, line->is_exact ? line->functions : NULL)
        if (reading->ran[*at])
            take(reading, *at);
}

// The earlier order as a sequence of this build's functions.
static uint32_t *read_earlier(const struct revision_inputs *inputs, const uint32_t *ran,
                              const uint32_t *predicted)
{
    const struct workload *workload = inputs->workload;
    AUTO_FREE uint32_t *ran_places = places_in(workload, ran);
    AUTO_FREE uint32_t *predicted_places = places_in(workload, predicted);
    AUTO_FREE bool *is_taken = must_calloc(workload_size(workload), sizeof *is_taken);
    struct reading reading = {ran_places, predicted_places, is_taken};
    for (uint32_t i = 0; i < workload_size(workload); i++)
        is_taken[i] = !function_is_listable(&workload->functions[i]);
    EACH (line, inputs->earlier)
        take_line(&reading, line);
    return reading.sequence;
}

// The file does not say where its predictions begin. That is where the fewest functions would be on
// the wrong side.
static size_t length_of_head(const uint32_t *earlier, const uint32_t *ran_places)
{
    size_t length = 0;
    ptrdiff_t lead = 0, most = 0;
    for (size_t i = 0; i < arrlenu(earlier); i++) {
        lead += ran_places[earlier[i]] ? 1 : -1;
        if (lead >= most) {
            most = lead;
            length = i + 1;
        }
    }
    return length;
}

// `kept`, with all else of `fresh` after the kept function that it follows there.
static uint32_t *interleave(const struct workload *workload, const uint32_t *kept,
                            const uint32_t *fresh)
{
    AUTO_FREE uint32_t *kept_places = places_in(workload, kept);
    AUTO_FREE uint32_t *fresh_places = places_in(workload, fresh);
    uint32_t *sequence = NULL;
    for (size_t k = 0; k <= arrlenu(kept); k++) {
        size_t next = k ? fresh_places[kept[k - 1]] : 0;
        if (k)
            arrput(sequence, kept[k - 1]);
        for (; (next || !k) && next < arrlenu(fresh) && !kept_places[fresh[next]]; next++)
            arrput(sequence, fresh[next]);
    }
    return sequence;
}

// Whether most neighbours in any fresh order come in the same turn. Timing may have preferred it.
static bool follows_fresh_order(const struct workload *workload, const uint32_t *sequence,
                                const struct candidate *candidates)
{
    AUTO_FREE uint32_t *places = places_in(workload, sequence);
    EACH (candidate, candidates) {
        const uint32_t *fresh = candidate->sequence;
        double in_turn = 0;
        for (size_t i = 1; i < arrlenu(fresh); i++)
            in_turn += places[fresh[i - 1]] < places[fresh[i]];
        if (in_turn >= least_share_in_turn * (double)(arrlen(fresh) - 1))
            return true;
    }
    return false;
}

static bool try_revision(const struct revision_inputs *inputs, const uint32_t *kept,
                         struct candidate *candidates)
{
    const struct workload *workload = inputs->workload;
    AUTO_ARRAY uint32_t *sequence = interleave(workload, kept, candidates->sequence);
    if (bytes_of(workload, sequence) > (1 + most_idle_share) * bytes_of(workload, workload->ran) ||
        !(inputs->ignores_turns || follows_fresh_order(workload, sequence, candidates)))
        return false;
    AUTO_FREE uint64_t *addresses = addresses_in_order(workload, sequence);
    struct layout_cost cost = layout_cost(workload, addresses);
    if (!candidates_would_admit(candidates, cost, inputs->goal))
        return false;
    arrfree(candidates->sequence);
    candidates->sequence = TAKE(sequence);
    candidates->cost = cost;
    return true;
}

// A line moves all the statics of its name, so it covers more than the one that it stands for.
static uint32_t *with_namesakes(const struct workload *workload, const uint32_t *kept,
                                const uint32_t *head)
{
    AUTO_FREE bool *is_there = must_calloc(workload_size(workload), sizeof *is_there);
    AUTO_ARRAY uint32_t *all = NULL;
    const uint32_t *parts[] = {kept, head};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        EACH (listed, parts[i]) {
            for (uint32_t at = *listed; !is_there[at]; at = workload->next_namesake[at]) {
                is_there[at] = true;
                arrput(all, at);
            }
        }
    }
    return without(workload, all, head);
}

static void revise_predictions(const struct workload *workload, const uint32_t *tail,
                               const uint32_t *head, uint32_t **predicted)
{
    AUTO_ARRAY uint32_t *kept = without(workload, tail, head);
    AUTO_ARRAY uint32_t *covered = with_namesakes(workload, kept, head);
    if (!*predicted ||
        bytes_of(workload, kept) > most_share_of_bytes * bytes_of(workload, *predicted) ||
        predict_share_of_chances(workload, covered, *predicted) < least_share_of_chances)
        return;
    arrfree(*predicted);
    *predicted = TAKE(kept);
}

bool order_revise(const struct revision_inputs *inputs, struct candidate *candidates,
                  uint32_t **predicted, uint32_t **newcomers)
{
    const struct workload *workload = inputs->workload;
    AUTO_ARRAY uint32_t *head = read_earlier(inputs, candidates->sequence, *predicted);
    AUTO_FREE uint32_t *ran_places = places_in(workload, workload->ran);
    AUTO_ARRAY uint32_t *tail = NULL;
    size_t head_length = length_of_head(head, ran_places);
    for (size_t i = head_length; i < arrlenu(head); i++)
        arrput(tail, head[i]);
    arrsetlen(head, head_length);
    *newcomers = without(workload, candidates->sequence, head);

    AUTO_ARRAY uint32_t *idle = without(workload, head, workload->ran);
    AUTO_ARRAY uint32_t *busy = without(workload, head, idle);
    bool is_revised = !inputs->has_other_goal && (try_revision(inputs, head, candidates) ||
                                                  try_revision(inputs, busy, candidates));
    revise_predictions(workload, tail, candidates->sequence, predicted);
    return is_revised;
}
