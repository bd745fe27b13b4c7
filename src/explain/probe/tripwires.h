// tripwires.h: does any of a library's code run? Each of its functions gets a breakpoint, and the
// first that is hit takes them all out.
#pragma once

#include "explain/probe/space.h"

void tripwires_set(struct space *space, struct placement *placed);
void tripwires_clear(struct space *space, struct placement *placed);
// Takes them out of every module, with all other breakpoints, and lets no more in.
void tripwires_seal(struct space *space);
// Whether one is at the address, or was.
bool tripwires_include(const struct placement *placed, uint64_t address);
