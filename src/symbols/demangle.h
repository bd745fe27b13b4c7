// demangle.h: C++ and Rust names as their authors wrote them, from any platform's mangling.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A PDB has only the source's name for a static C++ function. This ending marks such a name.
#define SOURCE_NAME_ENDING "(...)"

// Both return heap strings; a name that is not mangled, or would be too long, comes back as it is.
char *demangle(const char *name);
char *demangle_without_parameters(const char *name);

// Where a demangled name's own parameters open, or else its end.
size_t length_before_parameters(const char *name);

// Whether a user who typed `wanted` means the function with this linker name: that name itself,
// or the demangled one with or without its parameters. A compiler's clone of it counts too.
bool name_is_meant_by(const char *name, const char *wanted);

// The length of f in f.cold or f.cold.1, or 0.
size_t cold_parent_length(const char *name);
