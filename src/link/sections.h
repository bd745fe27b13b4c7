// sections.h: from function names to the input sections that gold and GNU ld go by.
//
// A section's name does not follow from its function's: main() may be in .text.startup.main, and
// f.cold in .text.unlikely.f. So names come from the objects wherever those can be read. For the
// rest, such as code that LTO has yet to generate, every name that compilers use is listed.
#pragma once

#include "base/array.h"
#include "symbols/binary.h"
#include "symbols/object.h"

// Where one function was found.
struct home {
    const char *function, *section;
    const char *path, *member; // as in object.h
    size_t next;               // another function of the same name, or SIZE_MAX
};

struct homes {
    struct name_map *first; // by function name: an index into `items`, or SIZE_MAX
    struct home *items;
    struct name_map *split; // the names f for which there is an f.cold
    bool knows_split_functions;
    struct arena arena;
};

// `names` is an array, borrowed. A `build` of the module, if there is one, improves the guesses.
struct homes homes_wanted(const char *const *names, const struct binary *build);
enum input_kind homes_search(struct homes *homes, const char *path);
void homes_cleanup(struct homes *homes);

// Whether the object was compiled without -ffunction-sections.
bool home_is_shared_text(const struct home *home);
// "/dir/foo.o" or "/dir/libbar.a(foo.o)". The caller frees it.
char *home_object_name(const struct home *home);

// The sections to place, in order and none twice. Only shared text has a path. The array
// borrows from `homes`.
struct home *sections_in_order(struct homes *homes, const char *const *names);

// A copy that is safe in a linker's script: any unusual character has become the wildcard `?`.
char *linker_pattern(const char *text);
