// name_index.h: which functions of this build does a name from another build stand for?
//
// A name is looked up exactly first, and then by each looser key of name_key.h.
//
// Where the platform adds an underscore, a name finds its function with or without it.
#pragma once

#include "symbols/binary.h"
#include "symbols/name_key.h"

struct name_index;

struct name_index *name_index_new(const struct binary *binary); // which must outlive it
void name_index_free(struct name_index *index);
DEFINE_CLEANUP(name_index, name_index_free)

// Replaces the array `found` with indexes into the binary's functions, by address. Several
// functions answer to one name when statics share it or when only a hash told them apart.
enum name_match name_index_find(struct name_index *index, const char *name, size_t **found);
// The same for all whose names differ from it in numbers at most, itself included.
void name_index_namesakes(struct name_index *index, const char *name, size_t **found);
