// symbols.h: names for the functions of a binary that may have been stripped.
#pragma once

#include "order/module_profile.h"
#include "symbols/search/symbol_search.h"

// Beyond the usual places, it looks for the same build in an array of files, and where the runs
// were recorded.
MUST_USE struct error *load_with_symbols(const char *path, const char *architecture,
                                         const struct symbol_search *symbols, char *const *files,
                                         const struct profile *runs, struct binary **out);

// A function without a name takes the one that it was recorded with, or else its address.
void name_every_function(struct binary *binary, const struct module_profile *runs);
bool function_is_called_by_address(const struct function *function);
