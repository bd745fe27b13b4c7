// windows_search.h: where are the files of a Windows module?
//
// In turn: the user's paths, the module's own folder, the path that the linker wrote, the folders
// of the captures, and the local folders of _NT_SYMBOL_PATH. Any folder may be a symbol store, and
// names match in any case. Last come all the files below the user's paths.
#pragma once

#include "symbols/build_id.h"
#include "symbols/search/symbol_search.h"

#define NT_SYMBOL_PATH "_NT_SYMBOL_PATH"

struct windows_module {
    const char *path;     // where it is, or was recorded
    const char *pdb_path; // from its CodeView record, or NULL
    struct build_id id;
    const struct symbol_search *symbols;
};

// Offers files with this extension until `take` returns true.
typedef bool file_taker(const char *path, bool is_named_for_it, void *context);
void windows_search(const struct windows_module *module, const char *extension, file_taker *take,
                    void *context);

// These return a path or NULL. `other_build` gets one that has the right name and the wrong id.
char *windows_find_pdb(const struct windows_module *module, char **other_build);
// The binary, or else its PDB, or else its map. Only an id with a time stamp shows which build a
// map is of; otherwise the user's word counts, and the map has to be one of the user's paths
// itself.
char *windows_find_by_id(const struct windows_module *module, char **other_build);
