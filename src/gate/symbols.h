// symbols.h: names for the functions of a binary that may have been stripped.
#pragma once

#include "order/module_profile.h"

// Loads a stripped binary again with the symbols of the same build, if that is among an array of
// files or where the runs were recorded. Gives the path of that file, or NULL. The caller frees it.
char *borrow_symbols(struct binary **binary, char *const *files, const struct profile *runs);

// A function without a name takes the one that it was recorded with, or else its address.
void name_every_function(struct binary *binary, const struct module_profile *runs);
bool function_is_called_by_address(const struct function *function);
