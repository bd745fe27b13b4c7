// literals.h: the strings of a link's objects, which the linker merges.
//
// Equal strings are stored once, so their sections depend on each other. Sections are numbered by
// the caller.
#pragma once

#include "base/array.h"

// A zeroed struct is empty.
struct literals {
    struct literal *items;      // array, none twice
    struct literal_index *seen; // a hash map
    struct literal_use *uses;   // array
    uint32_t *ties;             // by section: another that shares a string with it, or itself
    struct arena texts;
};

void literals_add(struct literals *literals, uint32_t section, const char *bytes, size_t size,
                  uint64_t alignment);
void literals_cleanup(struct literals *literals);

// Sections that share strings, even through others, are a group. Gives the one that stands for it.
uint32_t literals_group(struct literals *literals, uint32_t section);

// An array of the sections in which GNU ld may store the strings of those that `is_used` marks. It
// stores a string in the first section to have it, or at the end of a longer one.
uint32_t *literals_homes(const struct literals *literals, const bool *is_used);
