// object.h: in which section of which object file is each function?
#pragma once

struct object_function {
    const char *name;
    const char *section;
    const char *path;   // of the object, or of its archive
    const char *member; // within that archive, or NULL
};

// The strings last only as long as the call.
typedef void object_visitor(const struct object_function *function, void *context);

enum input_kind {
    INPUT_OTHER,
    INPUT_OBJECT,
    INPUT_ARCHIVE,
    INPUT_LTO, // holds a compiler's intermediate code, whose sections do not exist yet
};

// Visits the functions of an object, or of each member of an archive, thin ones included.
enum input_kind object_scan(const char *path, object_visitor *visit, void *context);
