// pairing.h: which function of a baseline is each function of a capture?
//
// In one build, an address tells. Otherwise it takes the module, a linker name, and for a static
// its source file. Looser kinds of likeness get their turn only for what is still unpaired.
#pragma once

#include "capture/profile.h"

// For each function of `profile`, one of `baseline` or NO_FUNCTION. The caller frees it.
uint32_t *functions_pair(const struct profile *profile, const struct profile *baseline);
