// file_batch.h: files that belong together, replaced all or none.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct batched_file {
    char *path;
    uint8_t *bytes;  // array
    bool is_changed; // known after the commit
};

// A batch is an array of those. A later text for a path replaces an earlier one.
void file_batch_put(struct batched_file **batch, const char *path, const void *bytes, size_t size);
MUST_USE struct error *file_batch_copy(struct batched_file **batch, const char *from,
                                       const char *to);
// A file that would be the same is not touched, so that no build takes it for new. Text is the same
// with other line ends or a byte order mark.
MUST_USE struct error *file_batch_commit(struct batched_file *batch);
void file_batch_cleanup(struct batched_file **batch);

// What the file is to hold, or NULL if it is not in the batch.
struct batched_file *file_batch_find(struct batched_file *batch, const char *path);
bool batched_file_differs(const struct batched_file *file); // from what is there now
