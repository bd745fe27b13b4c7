// index_cache.h: indexes of large captures, kept in ~/.cache/huddle from one viewing to the next.
//
// Such a file is the index's store with a directory at its end. It is named after the capture's
// path, size and time, so a changed capture finds none. Only the latest few are kept.
#pragma once

#include "view/index/index.h"

// NULL if the capture is not a file, is small, or the user has no such folder.
char *index_cache_path(const char *capture_path);
void index_cache_save(struct timeline_index *index);
// Fills in the store, the lanes and the outline.
bool index_cache_load(struct timeline_index *index);
