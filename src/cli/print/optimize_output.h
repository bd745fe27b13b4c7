// optimize_output.h: what `optimize` found, once it has concluded.
#pragma once

#include "cli/print/judge_output.h"
#include "optimize/optimize.h"

json_t *optimize_json(const struct optimization *job);
void optimize_print(const struct optimization *job, enum format format); // for people
// The lines that keep the gain. The caller frees them.
char *optimize_recipe(const struct optimization *job);
