// blame.h: which objects or sources hold the functions that could not move?
#pragma once

#include "link/sections.h"
#include "symbols/binary.h"

// Both take an array of stuck functions, sorted by address.

// Their homes in objects that lack -ffunction-sections, as an array that borrows from `homes`.
const struct home **blame_homes(const struct function *const *stuck, struct homes *homes);

// With no link to look at, names the objects found near the binary that lack the flag, or failing
// that the sources that its debug information gives away. An array of heap strings.
char **blame_near_binary(const struct function *const *stuck, const struct binary *binary);

// Marks what a static link took from the C and C++ runtimes as not orderable, since it is beyond
// the user's reach. Returns how many functions that is.
size_t excuse_toolchain(struct binary *binary);
