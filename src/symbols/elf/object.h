// object.h: in which section of which object file is each function?
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct object_function {
    const char *name;
    const char *section;
    uint64_t section_index, offset, size;
    bool is_local;
    bool is_comdat;
    bool is_alone; // in its section, but for its aliases
};

struct object {
    const char *path;                  // of the object, or of its archive
    const char *member;                // within that archive, or NULL
    struct object_function *functions; // array
    Elf *elf;
    bool is_assembly;
    bool is_partial_link; // `ld -r` made it of several
    bool repeats_names;   // of sections, as under -fno-unique-section-names
};

// The object and its strings last only as long as the call.
typedef void object_visitor(const struct object *object, void *context);

// What follows ".text" or ".ltext", which large code models use, in a section's name; else NULL.
const char *text_section_suffix(const char *section);

enum input_kind {
    INPUT_OTHER,
    INPUT_OBJECT,
    INPUT_ARCHIVE,
    INPUT_LTO, // holds a compiler's intermediate code, whose sections do not exist yet
};

// Visits an object, or each member of an archive, thin ones included. Objects for LTO are passed
// over, since the code of a fat one is not used. `visit` may be NULL.
enum input_kind object_scan(const char *path, object_visitor *visit, void *context);
