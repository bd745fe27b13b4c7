// file.h: whole files, read within a limit and written atomically.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Opens a file, a pipe or a device for reading; a folder is an error.
MUST_USE struct error *file_open(const char *path, int *fd);
// A file to write and read back, which goes away when it is closed.
MUST_USE struct error *file_create_unnamed(const char *folder, int *fd);
// Reads until `size` bytes or the end. Returns how many it read, or -1.
ssize_t fd_read(int fd, void *bytes, size_t size);
bool fd_write(int fd, const void *bytes, size_t size);

MUST_USE struct error *file_too_large(const char *path, size_t most_bytes);
// Fills a growable array. A NUL that its length does not count follows the bytes.
MUST_USE struct error *file_read(const char *path, size_t most_bytes, uint8_t **out);
// A small file such as those in /proc, as a heap string; NULL if it cannot be read.
char *file_read_small(const char *path);

// Says now, before long work, whether file_write() will be allowed. Changes nothing.
MUST_USE struct error *file_check_writable(const char *path);
// The same for files in a folder, which need not exist yet.
MUST_USE struct error *folder_check_writable(const char *path);

// After any of these, `path` or `to` is either complete or as it was before: also after a power
// cut, unless it is temporary. A copy has the attributes of its source, as far as this user may
// give them.
MUST_USE struct error *file_write(const char *path, const void *bytes, size_t size);
MUST_USE struct error *file_copy(const char *from, const char *to);
// These two do not wait for the disk. The second copies where it cannot link.
MUST_USE struct error *file_copy_unsynced(const char *from, const char *to);
MUST_USE struct error *file_link(const char *from, const char *to);
// Copies to an open file, which `name` names in messages.
MUST_USE struct error *file_copy_into(const char *from, int fd, const char *name);
// Waits until a file or folder and its name, or their absence, are on the disk.
MUST_USE struct error *file_sync(const char *path);

#define TEMPORARY_PREFIX ".huddle-"
// Whether it has such a name, or is in a scratch folder.
bool file_is_temporary(const char *path);

// The same for a file that is too large to hold: it takes its place at atomic_file_commit(), and
// otherwise goes away. A zeroed struct writes to standard output, as does one for "-".
struct atomic_file {
    const char *name; // borrowed, for messages
    char *path, *target;
    int fd;
};
MUST_USE struct error *atomic_file_begin(const char *path, struct atomic_file *out);
MUST_USE struct error *atomic_file_write(struct atomic_file *file, const void *bytes, size_t size);
// Closes it until then, so that any number can wait.
MUST_USE struct error *atomic_file_close(struct atomic_file *file);
MUST_USE struct error *atomic_file_commit(struct atomic_file *file);
void atomic_file_cleanup(struct atomic_file *file);
// Turn this off around a checkpoint, which must not keep a traced program waiting for the disk.
void atomic_files_set_syncing(bool is_on);
// Removes those that killed runs left. A run does that by itself where it writes.
void atomic_files_clear(const char *folder);

bool file_contents_equal(const char *a, const char *b);
