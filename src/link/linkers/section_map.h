// section_map.h: from function names to the input sections that gold and GNU ld go by.
//
// A section's name does not follow from its function's: main() may be in .text.startup.main, and
// f.cold in .text.unlikely.f. So names come from the objects wherever those can be read. For the
// rest, such as code that LTO has yet to generate, every name that compilers use is listed.
#pragma once

#include "base/array.h"
#include "symbols/binary.h"
#include "symbols/elf/object.h"

// How an object's functions are divided among its sections.
enum sectioning {
    SECTIONS_OWN,      // by -ffunction-sections
    SECTIONS_SHARED,   // for lack of it
    SECTIONS_UNNAMED,  // by it, but under -fno-unique-section-names
    SECTIONS_MERGED,   // shared, in the result of a partial link
    SECTIONS_ASSEMBLY, // as written
};

struct known_object {
    const char *path, *member; // as in object.h
    enum sectioning sectioning;
    bool is_temporary;                  // the link command compiled it, under a random name
    size_t wanted_count;                // of its functions
    struct object_function *neighbours; // array: those that share a section, if any is wanted
};

// Where one function was found.
struct mapped_function {
    struct object_function function;
    size_t object;     // an index into `objects`
    size_t next;       // another function of the same name, or SIZE_MAX
    bool is_from_form; // see earlier_form.h; its section is listed as it was
};

struct section_map {
    struct name_map *first; // by function name: an index into `items`, or SIZE_MAX
    struct mapped_function *items;
    struct known_object *objects;           // array: all that have functions
    struct name_map *split;                 // the names f for which there is an f.cold
    struct name_map *clones, *clone_counts; // the second is by the name of their function
    bool knows_split_functions;
    bool has_lto;
    struct arena arena;
};

// `names` is an array, borrowed. A `build` of the module, if there is one, improves the guesses.
struct section_map section_map_for(const char *const *names, const struct binary *build);
enum input_kind section_map_search(struct section_map *map, const char *path);
// Searches the objects below the folder of a linked module, or else below the current one.
void section_map_search_nearby(struct section_map *map, const struct binary *binary);
void section_map_cleanup(struct section_map *map);

// Clang keeps these together in .text.startup, under any flags.
bool is_global_initializer(const char *name);
// Whether it is in a section that compilers use without -ffunction-sections.
bool is_in_shared_text(const struct object_function *function);
// Whether the link command compiled it, under a random name.
bool object_is_temporary(const char *path);
// "/dir/foo.o" or "/dir/libbar.a(foo.o)". The caller frees it.
char *known_object_name(const struct known_object *object);

struct input_section {
    const char *name;
    const char *path, *member; // NULL if the name alone tells which it is
    bool has_any_suffix;       // so it stands for NAME.*
};

// The sections to place, in order and none twice. They serve the same objects with
// -ffunction-sections too. The array borrows from `map`.
struct input_section *sections_in_order(struct section_map *map, const char *const *names);

// A copy that is safe in a linker's script: any unusual character has become the wildcard `?`.
char *linker_pattern(const char *text);
char *input_section_pattern(const struct input_section *section);
