// merge.h: many profiles as one, an input at a time, in the memory of the result.
//
// Calls add up by site and target, samples by stack, and first calls are joined end to end.
// merge_map.h says which functions are the same. What each input ran is kept as one of the result's
// runs. Past MOST_RUNS, those of smallest hash stay: a fair sample, and one that does not depend
// on how the inputs were grouped. So merging in stages gives the same file as merging at once.
#pragma once

#include "capture/profile.h"

struct merger;

struct merger *merger_new(void);
void merger_free(struct merger *merger); // NULL is fine
DEFINE_CLEANUP(merger, merger_free)

// The input's calls, CPU time and weight are multiplied by `scale`, but none falls below 1.
void merger_add(struct merger *merger, const struct profile *input, double scale);
// Hands over the sum. After that, the merger can only be freed.
struct profile merger_finish(struct merger *merger);
