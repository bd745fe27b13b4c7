// gcc_samples.h: LLVM's text form of a sample profile, rewritten as what -fauto-profile reads.
//
// Both hold the same tree: for each function, counts by line from its start, the targets of its
// calls, and the functions that were inlined into it.
#pragma once

#include "base/error.h"

enum {
    OLDEST_GCC_FOR_SAMPLES = 12 // earlier ones read strings in another form
};

MUST_USE struct error *gcc_samples_convert(const char *llvm_text, int gcc_major,
                                           const char *output);
