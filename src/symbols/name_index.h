// name_index.h: which functions of this build does a name from another build stand for?
//
// Compilers decorate names with hashes and counters that change from build to build. A name is
// looked up exactly first, then without those numbers (`f.constprop.3` finds `f.constprop.0`, and
// `g.llvm.123` finds `g`), and last without its clone suffixes (`f.isra.0` finds `f`).
//
// Where the platform adds an underscore, a name finds its function with or without it.
#pragma once

#include "symbols/binary.h"

enum name_match {
    NAME_EXACT,
    NAME_RENUMBERED,
    NAME_RECLONED,
    NAME_MISSING,
};

// The name under which `match`, or any looser kind, compares it. The caller frees it.
char *name_key(const char *name, enum name_match match);

struct name_index;

struct name_index *name_index_new(const struct binary *binary); // which must outlive it
void name_index_free(struct name_index *index);
DEFINE_CLEANUP(name_index, name_index_free)

// Replaces the array `found` with indexes into the binary's functions, by address. Several
// functions answer to one name when statics share it or when only a hash told them apart.
enum name_match name_index_find(struct name_index *index, const char *name, size_t **found);
