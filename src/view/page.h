// page.h: the viewer as one HTML file that loads nothing else.
#pragma once

#include "view/viewer.h"

// The files of web/, which the build puts in the binary. The array ends in a zeroed row.
struct web_file {
    const char *name, *text;
};
extern const struct web_file web_files[];

// Appends it. A standalone page has the viewer's answers in it; any other asks the server.
MUST_USE struct error *page_write(const struct viewer *viewer, uint8_t **out);
// A standalone one, as a file.
MUST_USE struct error *page_save(const struct viewer *viewer, const char *path);
