// bolt_lines.h: keeps the names of source files right through BOLT.
//
// In DWARF 5, GCC lists a unit's own file as both number 0 and number 1. BOLT takes the second for
// a duplicate and drops it, but renumbers nothing, so every line lands in the next file of the
// list. While BOLT is at work, number 1 therefore goes without the first letter of its name.
#pragma once

#include "base/error.h"

MUST_USE struct error *bolt_lines_disguise(const char *input);
MUST_USE struct error *bolt_lines_restore(const char *output);
