// symbol_search.h: where to look for the symbols of a stripped module, before the usual places.
#pragma once

#include "base/error.h"

// Both are arrays. A zeroed struct adds nothing to the usual places.
struct symbol_search {
    char **paths;           // the user's files and folders, as --symbols gives them
    char **capture_folders; // a module's files may have come along with its capture
};

// A mistyped path would otherwise show only as names that are missing.
MUST_USE struct error *symbol_search_check(const struct symbol_search *search);
