// name_list.h: the first few of an array, under a heading. An empty one prints nothing.
#pragma once

#include <stddef.h>

void print_list(const char *heading, char *const *items, size_t most);
void print_names(const char *heading, const char *const *names); // demangled
