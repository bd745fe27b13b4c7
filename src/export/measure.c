#include "export/measure.h"

#include "export/exporter.h"

const struct measure_words measure_words[] = {
    [MEASURE_CALLS] = {"calls", "count", "calls"},
    [MEASURE_SAMPLES] = {"samples", "count", "samples"},
    [MEASURE_CPU] = {"cpu", "nanoseconds", "CPU time"},
    [MEASURE_COUNT] = {"count", "count", "zones"},
    [MEASURE_TIME] = {"time", "nanoseconds", "time"},
    [MEASURE_ALLOC_OBJECTS] = {"alloc_objects", "count", "allocations"},
    [MEASURE_ALLOC_SPACE] = {"alloc_space", "bytes", "allocated bytes"},
    [MEASURE_INUSE_OBJECTS] = {"inuse_objects", "count", "live blocks"},
    [MEASURE_INUSE_SPACE] = {"inuse_space", "bytes", "live bytes"},
    [MEASURE_PEAK] = {"peak", "bytes", "peak bytes"},
};

const struct name_tree *measure_tree(const struct playback *playback, enum measure measure)
{
    return measure_is_of_memory(measure) ? &playback->memory_tree : &playback->zone_tree;
}

uint64_t measure_node(const struct playback *playback, enum measure measure, uint32_t node)
{
    switch (measure) {
    case MEASURE_COUNT:
        return playback->zones[node].count;
    case MEASURE_TIME:
        return playback->zones[node].self_ns;
    case MEASURE_ALLOC_OBJECTS:
        return playback->memory_zones[node].own.allocations;
    case MEASURE_ALLOC_SPACE:
        return playback->memory_zones[node].own.bytes;
    case MEASURE_INUSE_OBJECTS:
        return playback->memory_zones[node].own.live_blocks;
    case MEASURE_INUSE_SPACE:
        return playback->memory_zones[node].own.live_bytes;
    default:
        return playback->memory_zones[node].own.peak_bytes;
    }
}

void stack_of_frame(const struct profile *profile, uint32_t frame, uint32_t **names)
{
    ARRAY_CLEAR(*names);
    for (; frame != NO_FRAME; frame = profile->frames[frame].caller)
        arrput(*names, profile->frames[frame].function);
    array_reverse(*names);
}

static bool next_pair(struct stack_walk *walk)
{
    const struct totals *totals = walk->job->totals;
    if (walk->next == arrlenu(totals->pairs))
        return false;
    arrput(walk->stack.names, totals->pairs[walk->next].caller);
    arrput(walk->stack.names, totals->pairs[walk->next].callee);
    walk->stack.weight = totals->pairs[walk->next++].calls;
    return true;
}

static bool next_sample(struct stack_walk *walk)
{
    const struct profile *profile = walk->job->profile;
    if (walk->next == arrlenu(profile->samples))
        return false;
    const struct stack_sample *sample = &profile->samples[walk->next++];
    stack_of_frame(profile, sample->frame, &walk->stack.names);
    walk->stack.weight = walk->measure == MEASURE_CPU ? sample->weight : sample->count;
    return true;
}

static bool next_path(struct stack_walk *walk)
{
    const struct playback *playback = walk->job->playback;
    const struct tree_node *nodes = measure_tree(playback, walk->measure)->nodes;
    do {
        if (++walk->next >= arrlenu(nodes))
            return false;
        walk->stack.weight = measure_node(playback, walk->measure, (uint32_t)walk->next);
    } while (!walk->stack.weight);
    for (size_t at = walk->next; at != TREE_ROOT; at = nodes[at].parent)
        arrput(walk->stack.names, nodes[at].name);
    array_reverse(walk->stack.names);
    return true;
}

bool stack_walk_next(struct stack_walk *walk)
{
    ARRAY_CLEAR(walk->stack.names);
    return walk->measure == MEASURE_CALLS  ? next_pair(walk)
           : walk->measure < MEASURE_COUNT ? next_sample(walk)
                                           : next_path(walk);
}

void stack_walk_cleanup(struct stack_walk *walk)
{
    arrfree(walk->stack.names);
}
