// apple_names.h: the lines of an -order_file, which are [architecture:][object.o:]symbol.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// These point into the line. A part that it lacks has length 0.
struct apple_line {
    const char *architecture, *object, *symbol;
    size_t architecture_length, object_length;
};

struct apple_line apple_line_split(const char *line);
bool apple_line_is_for(const struct apple_line *line, const char *architecture);
bool apple_line_names_object(const struct apple_line *line,
                             const char *object); // which may be NULL

// Methods of Objective-C, such as "-[View draw:]", are the names that get no underscore.
bool apple_name_is_method(const char *name);
// Whether it has one anywhere, as the name of a block inside a method does.
bool apple_name_has_method(const char *name);
// Whether an array of names from an unknown source has Mach-O's underscores already.
bool apple_names_have_underscores(const char *const *names);
