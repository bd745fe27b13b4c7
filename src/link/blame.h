// blame.h: which objects or sources hold the functions that could not move?
#pragma once

#include "link/sections.h"
#include "symbols/binary.h"

// Both take an array of stuck functions, sorted by address.

// Their homes in objects that lack -ffunction-sections, as an array that borrows from `homes`.
const struct home **blame_homes(const struct function *const *stuck, struct homes *homes);

// With no link to look at, names the objects found near the binary, or failing that the source
// files that its symbols or its debug information give. An array of heap strings.
char **blame_near_binary(const struct function *const *stuck, const struct binary *binary);
