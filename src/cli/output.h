// output.h: is this a sound place for a command's result? Asked before any long work.
#pragma once

#include "base/error.h"

// `inputs` is a NULL-terminated list of files that it must not replace, or NULL. Nor may it replace
// a program or a library, which is what a slip on the command line would most often hit.
MUST_USE struct error *output_check(const char *path, char *const *inputs);
// The same for a command that prints nothing else, and so can take "-" for standard output.
MUST_USE struct error *output_check_or_stdout(const char *path, char *const *inputs);
// Fails if any of standard output was lost.
MUST_USE struct error *output_flush(void);
