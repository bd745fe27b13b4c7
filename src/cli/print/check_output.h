// check_output.h: what `huddle check` found in linked binaries.
#pragma once

#include "analyze/table.h"
#include "gate/gate.h"

void check_print(const struct gate *gate, enum format format);
