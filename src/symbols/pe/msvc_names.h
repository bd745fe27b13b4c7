// msvc_names.h: one form for the ways in which tools for Windows spell a C++ function's name.
//
// An undecorator says `f<class A, struct B<int>>`, and a PDB `f<A,B<int> >`. They also differ
// over the compiler's own functions, anonymous namespaces, and the scopes of lambdas.
#pragma once

#include <stdbool.h>

// Takes a name without its parameters. Compilers' PDBs differ even over templates' arguments and
// lambdas' numbers, so those can be left out for a second try. The caller frees the result.
char *msvc_name_key(const char *name, bool keeps_arguments);
