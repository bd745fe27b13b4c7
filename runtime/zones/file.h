// file.h: a capture as this process writes it, a chunk at a time.
//
// Programs close descriptors that they do not know, and then open others under the same numbers. So
// the descriptor is checked before each use, and the file is opened again by name if need be. Calls
// go straight to the kernel, past wrappers and cancellation points.
#pragma once

#include "runtime.h"

#include <limits.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

struct capture_file {
    char path[PATH_MAX]; // absolute
    int fd;
    dev_t device;
    ino_t inode;
    uint64_t size;
    bool is_deleted; // when it was last written
};

// A chunk that is ready to be appended, so that its checksum needs no lock.
struct sealed_chunk {
    uint32_t header[5];
    const void *head, *body;
    uint32_t head_size, body_size;
};

// Each of these that returns an int gives 0 or an errno.

// Writes the container's header to a new file beside `path`, which is to be renamed or discarded.
int huddle_file_create_draft(struct capture_file *file, const char *path);
// The path that a draft was made for, but absolute.
void huddle_file_target(const struct capture_file *draft, char out[PATH_MAX]);
// Whether a draft may take that name: only a capture or an empty file gives way.
int huddle_file_check_target(const char *path, bool *has_capture);
int huddle_file_rename(struct capture_file *file, const char *path);
// Gives EEXIST if the name is taken, even by another process at the same moment.
int huddle_file_rename_to_new(struct capture_file *file, const char *path);
void huddle_file_close(struct capture_file *file);
void huddle_file_discard(struct capture_file *file);

// The payload is the two parts, and zeros up to an alignment.
struct sealed_chunk huddle_chunk_seal(uint32_t type, const void *head, size_t head_size,
                                      const void *body, size_t body_size);
int huddle_file_append(struct capture_file *file, const struct sealed_chunk *chunk);

// Appends a zeroed chunk that has no checksum, and maps it. What is stored there is in the file,
// however the process ends.
int huddle_file_append_live(struct capture_file *file, uint32_t type, size_t size, void **out);
void huddle_live_unmap(void *payload, size_t size);

#pragma GCC visibility pop
