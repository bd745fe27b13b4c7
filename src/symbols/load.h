// load.h: reads a module of any format, which is told by its content.
#pragma once

#include "symbols/binary.h"
#include "symbols/search/symbol_search.h"

// Symbols come from the file itself, or else from its debug file. `search` may be NULL. A PDB or a
// /MAP file stands in for its binary.
MUST_USE struct error *binary_load(const char *path, const struct symbol_search *search,
                                   struct binary **out);
// Of a file with several architectures, the one that has this name or build id.
MUST_USE struct error *binary_load_slice(const char *path, const char *slice,
                                         const struct symbol_search *search, struct binary **out);

// The id of the module or PDB at `path`; unknown if there is none.
struct build_id build_id_of_file(const char *path);
bool file_is_build(const char *path, const struct build_id *id); // in any of its architectures
// Why the file at `path` is not the `wanted` build, as a clause. The caller frees it.
char *build_id_mismatch(const char *path, const struct build_id *wanted);
