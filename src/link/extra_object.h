// extra_object.h: a few lines of huddle's own, compiled so that they can join the user's link.
#pragma once

#include "base/error.h"

MUST_USE struct error *extra_object_compile(const char *compiler, const char *source,
                                            const char *object);
// Writes `text` to the file `source`, and gives the path of the object beside it.
MUST_USE struct error *extra_object_make(const char *compiler, const char *source, const char *text,
                                         char **out);
