// check_table.h: the figures of `huddle check`, with a row for each module.
#pragma once

#include "analyze/table.h"
#include "gate/gate.h"

void check_print_table(const struct gate *gate, enum format format);
