// runtimes.h: what a static link took from the C and C++ runtimes, which users do not compile.
#pragma once

#include "symbols/binary.h"

// Marks all that as not orderable. Returns how many functions it is.
size_t excuse_toolchain(struct binary *binary);

// For each function, whether it shares a section of such an archive with the one before it, and so
// can only move with that. NULL if there is nothing of theirs. The caller frees it.
bool *toolchain_shared_sections(const struct binary *binary);
