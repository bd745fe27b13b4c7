// page.h: the viewer as one HTML file that loads nothing else.
#pragma once

#include "view/viewer.h"

// The files of web/, which the build puts in the binary. The array ends in a zeroed row.
struct web_file {
    const char *name, *text;
};
extern const struct web_file web_files[];

// Appends one that asks the server.
void page_write(uint8_t **out);
// A standalone one, which has the viewer's answers in it.
MUST_USE struct error *page_save(const struct viewer *viewer, const char *path);
