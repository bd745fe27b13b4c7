// output.h: is this a sound place for a command's result? Asked before any long work.
//
// A result replaces only an earlier one of its kind, or an empty file. A pipe or a device is fine.
#pragma once

#include "base/error.h"
#include "export/exporter.h"

// `inputs` is a NULL-terminated list of files that it must not replace, or NULL.
MUST_USE struct error *output_check(const char *path, char *const *inputs); // for a page
MUST_USE struct error *output_check_capture(const char *path);
// `size` is that of the export, which only a format with no marks of its own needs.
MUST_USE struct error *output_check_export(const char *path, char *const *inputs,
                                           const struct exporter *exporter, size_t size);
// Fails if any of standard output was lost.
MUST_USE struct error *output_flush(void);
