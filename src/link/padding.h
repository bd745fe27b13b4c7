// padding.h: other layouts of one link, to tell a gain from the luck of where code happens to lie.
//
// An object that is linked in ahead of the others moves all the code as one piece, which leaves any
// order intact. Each layout starts at another quarter of a cache line, and of a page.
#pragma once

#include "base/error.h"

size_t layout_padding(size_t layout); // in bytes: 0 for the first
// Gives the path of that object, which is made in `folder`.
MUST_USE struct error *padding_assemble(const char *compiler, size_t layout, const char *folder,
                                        char **out);
