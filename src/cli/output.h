// output.h: is this a sound place for a command's result? Asked before any long work.
#pragma once

#include "base/error.h"

// A page or an export replaces no capture, source or binary, nor any of a NULL-terminated list of
// inputs, which may be NULL.
MUST_USE struct error *output_check(const char *path, char *const *inputs);
// A capture replaces only another, or an empty file.
MUST_USE struct error *output_check_capture(const char *path);
// Fails if any of standard output was lost.
MUST_USE struct error *output_flush(void);
