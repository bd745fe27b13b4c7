// kept_link.h: the files and flags that repeat a link in the user's own build.
#pragma once

#include "base/files/file_batch.h"
#include "link/job.h"

#define LLD_FORM_SUFFIX ORDER_FILE_STEM ".lld"

// `order_path` is the path that the module's <Module>.linkorder.txt is to have.

// Puts the linker's own forms of the order beside it, the techniques' files, and if
// need be `link-in-order`.
MUST_USE struct error *kept_link_write(const struct link_report *report,
                                       const struct link_target *target, const char *order_path);
// The same for a batch. It adds only the forms that the build names, and leaves the list of
// techniques.
MUST_USE struct error *kept_link_renew(const struct link_report *report,
                                       const struct link_target *target, const char *order_path,
                                       struct batched_file **batch);
// The compiler driver's flags, as an array of heap strings.
char **kept_link_flags(const struct link_report *report, const char *order_path);

// Where flags cannot do all of it, the link has to run under `link-in-order`.
bool kept_link_needs_launcher(const struct link_report *report);
char *kept_link_launcher_path(const char *order_path); // the caller frees it
// The words that go in front of the link command then, as an array of heap strings.
char **kept_link_launcher(const char *order_path);
