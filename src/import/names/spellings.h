// spellings.h: which functions of a binary does another tool's name stand for?
//
// Profilers demangle names, each in its own way, and perf leaves out the parameters.
#pragma once

#include "symbols/binary.h"

struct spellings;

struct spellings *spellings_new(const struct binary *binary); // which must outlive it
void spellings_free(struct spellings *spellings);             // NULL is fine

// Replaces the array `found` with indexes into the binary's functions. Overloads all answer to a
// name without parameters.
void spellings_find(struct spellings *spellings, const char *name, size_t **found);
