// name_set.h: names from the command line, as `a,b,c`, `@FILE` or the path of a file of them.
#pragma once

#include "base/array.h"
#include "base/files/lines.h"

// A zeroed struct is empty.
struct name_set {
    const char **names; // array, in the order given and none twice
    char **patterns;    // array, for fnmatch, of those that are globs
    struct name_map *known;
    struct arena arena;
};

// `arguments` is an array of the values of an option.
MUST_USE struct error *name_set_read(char *const *arguments, struct name_set *out);
void name_set_cleanup(struct name_set *set);

// A heap pattern for fnmatch, or NULL if the name is no glob. Only * is special, and not where it
// makes a pointer, as in `f(char*)`.
char *name_pattern(const char *name);

// Whether a linker name is in the set: as it is, demangled with or without parameters, or by a
// glob.
bool name_set_has(struct name_set *set, const char *name);
