// results.h: judgements as JSON, in the one shape that `optimize`, `trial` and `compare` share.
#pragma once

#include "base/json.h"
#include "measure/judgement.h"

// For `count` judgements of the same sides on different work. `results` has an entry for each side
// from `first_side` on, in each judgement.
json_t *results_json(const struct judgement *judgements, size_t count, size_t first_side);
// Adds `ratio`, `low` and `high`.
void results_add_estimate(json_t *object, struct estimate estimate);
