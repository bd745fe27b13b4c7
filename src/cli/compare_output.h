// compare_output.h: the result of `compare` on stdout, in each format.
#pragma once

#include "cli/timing.h"

json_t *compare_json(const struct comparison_plan *plan, const struct comparison *comparison);
void compare_print(const struct comparison_plan *plan, const struct comparison *comparison,
                   enum format format);
