// hashed_names.h: the names behind the hashes of an NDK dump.
//
// A hash is the first eight bytes of the MD5 of a function's name. Names come from the compiler's
// mapping files, and from the symbols of binaries.
#pragma once

#include "import/import.h"

// Reads the session's mappings and binaries, unless it has done so.
MUST_USE struct error *hashed_names_load(struct import_session *session);
void hashed_names_free(struct hashed_names *names); // NULL is fine

const char *hashed_names_find(struct hashed_names *names, uint64_t hash); // or NULL
// An array of all the mappings' names, in their order and none twice.
const char *const *hashed_names_mapped(const struct hashed_names *names);

// For messages on a dump or a mapping that is empty or missing.
extern const char hint_for_unoptimised_build[];
