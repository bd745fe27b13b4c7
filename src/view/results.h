// results.h: what `compare`, `trial` and `optimize` measured, as measure/results.h has it,
// and what `explain` found.
#pragma once

#include "plan/plan.h"
#include "stash/stash.h"

#include <jansson.h>

// Tells by content whether a file has such JSON. If it does not, `out` stays NULL.
MUST_USE struct error *results_read(const char *path, json_t **out);
bool results_are_explanation(const json_t *results); // of those that were read
// Each writes a standalone page of nothing else.
MUST_USE struct error *results_save_explanation(json_t *explanation, const char *path);
MUST_USE struct error *results_save_page(json_t *results, const char *title, const char *path);
// The same for `optimize`, with the layout of a plan whose paths now hold the relinked builds.
// The stash has the originals.
MUST_USE struct error *results_save_with_layout(json_t *results, const struct profile *profile,
                                                const struct planned_module *plan,
                                                const struct stash *stash,
                                                const struct symbol_search *symbols,
                                                const char *path);
