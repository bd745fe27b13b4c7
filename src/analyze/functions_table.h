// functions_table.h: a row for each function that ran, in the order of first calls.
#pragma once

#include "analyze/table.h"
#include "capture/profile.h"

void functions_table(const struct profile *profile, enum format format, struct table *out);
