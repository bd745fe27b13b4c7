#include "base/files/file.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/attributes.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    SMALL_FILE_LIMIT = 64 << 20,
};

struct error *file_open(const char *path, int *fd)
{
    if (path_is_folder(path))
        return error_hint(error_new("%s is a folder", path), "name a file");
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return error_hint(error_errno("cannot open %s", path),
                          "check the path and its permissions");
    return NULL;
}

struct error *file_create_unnamed(const char *folder, int *fd)
{
    *fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    if (*fd >= 0)
        return NULL;
    AUTO_FREE char *path = path_join(folder, "huddle-XXXXXX"); // for file systems without O_TMPFILE
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return error_hint(error_errno("cannot create a temporary file in %s", folder),
                          "set TMPDIR to a folder that you can write to");
    unlink(path);
    return NULL;
}

ssize_t fd_read(int fd, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

bool fd_write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

struct error *file_too_large(const char *path, size_t most_bytes)
{
    return error_hint(error_new("%s is larger than the limit of %zu MiB", path, most_bytes >> 20),
                      "check that this is the file you meant");
}

struct error *file_read(const char *path, size_t most_bytes, uint8_t **out)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open(path, &fd));
    struct stat info;
    if (fstat(fd, &info) == 0 && (uint64_t)info.st_size > most_bytes)
        return file_too_large(path, most_bytes);

    AUTO_ARRAY uint8_t *bytes = NULL;
    size_t size = 0;
    for (ssize_t got = BLOCK_SIZE; got == BLOCK_SIZE; size += (size_t)got) {
        arrsetlen(bytes, size + BLOCK_SIZE);
        got = fd_read(fd, bytes + size, BLOCK_SIZE);
        if (got < 0)
            return error_errno("cannot read %s", path);
        if (size + (size_t)got > most_bytes)
            return file_too_large(path, most_bytes);
    }
    bytes[size] = '\0';
    arrsetlen(bytes, size);
    *out = TAKE(bytes);
    return NULL;
}

char *file_read_small(const char *path)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    return succeeded(file_read(path, SMALL_FILE_LIMIT, &bytes)) ? must_strdup((char *)bytes) : NULL;
}

static struct error *cannot_write(const char *path)
{
    const char *hint = errno == ENOSPC || errno == EDQUOT ? "free some disk space"
                                                          : "choose a place that you can write to";
    return error_hint(error_errno("cannot write %s", path), "%s", hint);
}

#define ATOMIC_FILE_PREFIX "/" TEMPORARY_PREFIX "draft-"

static bool atomic_files_are_synced = true;

void atomic_files_set_syncing(bool is_on)
{
    atomic_files_are_synced = is_on;
}

bool file_is_temporary(const char *path)
{
    return text_starts_with(path_name(path), TEMPORARY_PREFIX) || strstr(path, "/" SCRATCH_PREFIX);
}

// Some file systems cannot sync, and a folder may be closed to reading. Neither is a failure.
static bool fd_sync(int fd)
{
    return fd < 0 || fsync(fd) == 0 || errno == EINVAL || errno == ENOTSUP || errno == EROFS;
}

struct error *file_sync(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_CLOSE int listing = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd_sync(file) && fd_sync(listing) ? NULL : cannot_write(path);
}

static struct error *atomic_file_rename(const struct atomic_file *output, const char *to,
                                        bool syncs)
{
    syncs = syncs && atomic_files_are_synced && !file_is_temporary(to);
    if ((syncs && !fd_sync(output->fd)) || rename(output->path, to) != 0)
        return cannot_write(output->name);
    return syncs ? file_sync(to) : NULL;
}

// To list a folder again for each of thousands of files would take too long.
static bool is_first_visit(const char *folder)
{
    static _Thread_local size_t visited[256];
    size_t hash = stbds_hash_string((char *)folder, 0), *slot = &visited[hash % COUNT_OF(visited)];
    bool is_first = *slot != hash;
    *slot = hash;
    return is_first;
}

void atomic_files_clear(const char *folder)
{
    AUTO_FREE char *prefix = text_format("%s" ATOMIC_FILE_PREFIX, folder);
    leftovers_clear(prefix);
}

static char *atomic_file_path_beside(const char *path)
{
    static const char letters[] = "0123456789abcdefghijklmnopqrstuv";
    AUTO_FREE char *folder = path_folder(path);
    if (is_first_visit(folder))
        atomic_files_clear(folder);
    uint64_t bits = clock_now_ns() ^ (uint64_t)getpid() << 8; // should the kernel have none
    char name[7] = "";
    (void)!getrandom(&bits, sizeof bits, GRND_NONBLOCK);
    for (size_t i = 0; i < sizeof name - 1; i++, bits >>= 5)
        name[i] = letters[bits % 32];
    return text_format("%s" ATOMIC_FILE_PREFIX "%s", folder, name);
}

static bool atomic_file_create(struct atomic_file *output, const char *beside, mode_t mode)
{
    for (;;) { // until the name is new, and another run does not take it for a leftover
        AUTO_FREE char *path = atomic_file_path_beside(beside);
        output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (output->fd >= 0 && leftover_hold(output->fd)) {
            output->path = TAKE(path);
            return true;
        }
        if (output->fd < 0 && errno != EEXIST)
            return false;
        fd_cleanup(&output->fd);
    }
}

void atomic_file_cleanup(struct atomic_file *output)
{
    if (output->name)
        fd_cleanup(&output->fd);
    if (output->path)
        unlink(output->path);
    free(output->path);
    free(output->target);
}

// Such as /dev/null or a pipe, which must be written to rather than replaced.
static bool is_stream(const char *path)
{
    return path_exists(path) && !path_is_file(path) && !path_is_folder(path);
}

struct error *file_check_writable(const char *path)
{
    if (path_is_folder(path) || text_ends_with(path, "/"))
        return error_hint(error_new("cannot write %s: it is a folder", path), "name a file");
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return cannot_write(path);
    if (is_stream(path))
        return NULL;
    AUTO_FREE char *target = path_resolve(path);
    CLEANUP(atomic_file) struct atomic_file output = {path};
    return atomic_file_create(&output, target, 0600) ? NULL : cannot_write(path);
}

struct error *folder_check_writable(const char *path)
{
    AUTO_FREE char *existing = path_resolve(path);
    while (!path_exists(existing) && strchr(existing + 1, '/'))
        *strrchr(existing, '/') = '\0';
    AUTO_FREE char *probe = text_format("%s/probe", path_exists(existing) ? existing : "");
    CLEANUP(atomic_file) struct atomic_file output = {path};
    return atomic_file_create(&output, probe, 0600) ? NULL : cannot_write(path);
}

struct error *atomic_file_begin(const char *path, struct atomic_file *out)
{
    if (text_equal(path, "-")) {
        *out = (struct atomic_file){0};
        return NULL;
    }
    if (is_stream(path)) {
        *out = (struct atomic_file){path, .fd = open(path, O_WRONLY | O_CLOEXEC)};
        return out->fd >= 0 ? NULL : cannot_write(path);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno == EACCES) // as for another user's link, which the kernel will not follow
        return cannot_write(path);
    *out = (struct atomic_file){path, .target = path_resolve(path)};
    if (!atomic_file_create(out, out->target, exists ? 0600 : 0666))
        return cannot_write(path);
    if (exists)
        fchmod(out->fd, old.st_mode & ACCESSPERMS);
    return NULL;
}

struct error *atomic_file_write(struct atomic_file *output, const void *bytes, size_t size)
{
    if (fd_write(output->name ? output->fd : STDOUT_FILENO, bytes, size))
        return NULL;
    return cannot_write(output->name ? output->name : "the output");
}

struct error *atomic_file_close(struct atomic_file *output)
{
    bool syncs = output->target && atomic_files_are_synced && !file_is_temporary(output->target);
    if (syncs && !fd_sync(output->fd))
        return cannot_write(output->name);
    if (output->name)
        fd_cleanup(&output->fd);
    return NULL;
}

struct error *atomic_file_commit(struct atomic_file *output)
{
    return output->target ? atomic_file_rename(output, output->target, true) : NULL;
}

struct error *file_write(const char *path, const void *bytes, size_t size)
{
    CLEANUP(atomic_file) struct atomic_file output = {0};
    TRY(atomic_file_begin(path, &output));
    TRY(atomic_file_write(&output, bytes, size));
    return atomic_file_commit(&output);
}

struct error *file_copy_into(const char *from, int fd, const char *name)
{
    AUTO_CLOSE int source = -1;
    TRY(file_open(from, &source));
    CLEANUP(attributes) struct attributes attributes = attributes_of(source);
    char block[BLOCK_SIZE];
    for (ssize_t got; (got = fd_read(source, block, sizeof block)) != 0;) {
        if (got < 0)
            return error_errno("cannot read %s", from);
        if (!fd_write(fd, block, (size_t)got))
            return cannot_write(name);
    }
    attributes_apply(&attributes, fd);
    return NULL;
}

static struct error *copy(const char *from, const char *to, bool syncs)
{
    CLEANUP(atomic_file) struct atomic_file output = {to, .fd = -1};
    if (!atomic_file_create(&output, to, 0600))
        return cannot_write(to);
    TRY(file_copy_into(from, output.fd, to));
    return atomic_file_rename(&output, to, syncs);
}

struct error *file_copy(const char *from, const char *to)
{
    return copy(from, to, true);
}

struct error *file_copy_unsynced(const char *from, const char *to)
{
    return copy(from, to, false);
}

struct error *file_link(const char *from, const char *to)
{
    CLEANUP(atomic_file)
    struct atomic_file output = {to, atomic_file_path_beside(to),
                                 .fd = open(from, O_RDONLY | O_CLOEXEC)};
    if (!leftover_hold(output.fd) || link(from, output.path) != 0)
        return file_copy_unsynced(from, to);
    return atomic_file_rename(&output, to, false);
}

bool file_contents_equal(const char *a, const char *b)
{
    AUTO_CLOSE int first = open(a, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int second = open(b, O_RDONLY | O_CLOEXEC);
    char left[BLOCK_SIZE], right[BLOCK_SIZE];
    for (;;) {
        ssize_t got = fd_read(first, left, sizeof left);
        if (got < 0 || fd_read(second, right, sizeof right) != got ||
            memcmp(left, right, (size_t)got) != 0)
            return false;
        if (got == 0)
            return true;
    }
}
