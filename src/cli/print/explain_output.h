// explain_output.h: what `explain` prints.
#pragma once

#include "analyze/table.h"
#include "explain/explanation.h"

#include <jansson.h>

// On one screen, or with `top` rows of each table.
void explain_print(const struct explanation *explanation, enum format format, size_t top);
// One of the JSON's arrays, whole. `columns` has its keys, between blanks.
void explain_print_table(const json_t *rows, const char *columns, enum format format);
