// linkage.h: what a link decides about a module's behaviour, and an order must not change.
#pragma once

struct linkage {
    char **imports;      // arrays: what it takes from shared libraries;
    char **constructors; // and what runs before main, in turn
};

struct linkage linkage_of(const char *module); // empty if it cannot be read
void linkage_cleanup(struct linkage *linkage);
// How `after` departs from `before`, to follow "would"; or NULL. The caller frees it.
char *linkage_change(const struct linkage *before, const struct linkage *after);
