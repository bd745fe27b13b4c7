// memory_zones.h: finds the functions that --memory-zone names, before the program runs.
#pragma once

#include "base/error.h"
#include "record/zones/zones_plan.h"

// Writes their hooks to a file, with those of its allocators, unless there are none at all: see
// runtime/heap/hook.h.
MUST_USE struct error *memory_zones_write(const struct zones_plan *plan, char *const *argv,
                                          const char *path);
