#include "file.h"

#include "crc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    ENCODING_RAW = 0,
    ENCODING_LIVE = 2,
    MAGIC_SIZE = 8,
    ALIGNMENT = 8,         // of every payload, so that a live one can be used as a struct
    HIGH_DESCRIPTOR = 900, // out of the way of the program's own
};

static const char header[12] = "\x89HUD\r\n\x1a\n\1";
static char zeros[64 * 1024 + ALIGNMENT];

static bool is_still_open(struct capture_file *file)
{
    struct stat info;
    if (IS_SEALED() || file->fd < 0 || fstat(file->fd, &info) != 0 || info.st_dev != file->device ||
        info.st_ino != file->inode)
        return false;
    file->is_deleted = info.st_nlink == 0;
    return true;
}

static int open_high(const char *path, int flags)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    long lowest = (long)MIN(limit.rlim_cur / 8 * 7, HIGH_DESCRIPTOR);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | flags, 0666);
    int high = fd < 0 ? -1 : (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
    if (high < 0)
        return fd;
    syscall(SYS_close, fd);
    return high;
}

static int ensure_open(struct capture_file *file)
{
    if (is_still_open(file))
        return 0;
    file->fd = open_high(file->path, 0);
    if (file->fd < 0)
        return errno;
    if (is_still_open(file))
        return 0;
    syscall(SYS_close, file->fd);
    return ESTALE;
}

static int append(struct capture_file *file, const struct iovec *parts, int count)
{
    if (IS_SEALED())
        return EPERM;
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + size > limit.rlim_cur)
        return EFBIG; // or the kernel would send a signal
    int failure = ensure_open(file);
    if (failure)
        return failure;
    long written = syscall(SYS_pwritev, file->fd, parts, count, (unsigned long)file->size,
                           (unsigned long)(file->size >> 32));
    if (written != (long)size)
        return written < 0 ? errno : ENOSPC;
    file->size += size;
    return 0;
}

static int make_absolute(char out[PATH_MAX], const char *path, const char *suffix)
{
    char folder[PATH_MAX] = "";
    if (*path != '/' && syscall(SYS_getcwd, folder, sizeof folder) < 0)
        return errno;
    int length = snprintf(out, PATH_MAX, "%s%s%s%s", folder, *folder ? "/" : "", path, suffix);
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

int huddle_file_create_draft(struct capture_file *file, const char *path)
{
    huddle_crc_prepare();
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%d.draft", getpid());
    int failure = make_absolute(file->path, path, suffix);
    if (failure)
        return failure;
    unlink(file->path);
    struct stat info;
    file->fd = open_high(file->path, O_CREAT | O_EXCL);
    if (file->fd < 0 || fstat(file->fd, &info) != 0)
        return errno;
    file->device = info.st_dev;
    file->inode = info.st_ino;
    file->size = 0;
    // A mapping keeps this lock, by which `huddle record` knows that the process lives.
    flock(file->fd, LOCK_SH | LOCK_NB);
    failure = append(file, &(struct iovec){(void *)header, sizeof header}, 1);
    if (failure)
        huddle_file_discard(file);
    return failure;
}

void huddle_file_target(const struct capture_file *draft, char out[PATH_MAX])
{
    memcpy(out, draft->path, PATH_MAX);
    *strrchr(out, '.') = '\0';
    *strrchr(out, '.') = '\0';
}

int huddle_file_check_target(const char *path, bool *has_capture)
{
    if (IS_SEALED())
        return EPERM;
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode)) // never replace /dev/null
        return S_ISDIR(info.st_mode) ? EISDIR : EINVAL;
    *has_capture = exists && info.st_size > 0;
    if (!*has_capture)
        return 0;
    char start[MAGIC_SIZE];
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    long size = syscall(SYS_read, fd, start, sizeof start);
    syscall(SYS_close, fd);
    return size > 0 && memcmp(start, header, (size_t)size) == 0 ? 0 : EEXIST;
}

int huddle_file_rename(struct capture_file *file, const char *path)
{
    char absolute[PATH_MAX];
    int failure = make_absolute(absolute, path, "");
    if (failure)
        return failure;
    if (rename(file->path, absolute) != 0)
        return errno;
    memcpy(file->path, absolute, sizeof absolute);
    return 0;
}

int huddle_file_rename_to_new(struct capture_file *file, const char *path)
{
    if (link(file->path, path) == 0) {
        unlink(file->path);
        return 0;
    }
    return access(path, F_OK) == 0 ? EEXIST : huddle_file_rename(file, path); // FAT has no links
}

void huddle_file_close(struct capture_file *file)
{
    if (is_still_open(file))
        syscall(SYS_close, file->fd);
    file->fd = -1;
}

void huddle_file_discard(struct capture_file *file)
{
    huddle_file_close(file);
    unlink(file->path);
}

static struct sealed_chunk begin_chunk(uint32_t type, uint32_t encoding, size_t size)
{
    struct sealed_chunk chunk;
    uint32_t padded = (uint32_t)(size + (0 - size - sizeof chunk.header) % ALIGNMENT);
    chunk = (struct sealed_chunk){{type, encoding, padded, padded}};
    chunk.header[4] = huddle_crc(0, chunk.header, 4 * sizeof *chunk.header);
    return chunk;
}

static size_t padding_of(const struct sealed_chunk *chunk)
{
    return chunk->header[2] - chunk->head_size - chunk->body_size;
}

struct sealed_chunk huddle_chunk_seal(uint32_t type, const void *head, size_t head_size,
                                      const void *body, size_t body_size)
{
    struct sealed_chunk chunk = begin_chunk(type, ENCODING_RAW, head_size + body_size);
    chunk.head = head;
    chunk.body = body;
    chunk.head_size = (uint32_t)head_size;
    chunk.body_size = (uint32_t)body_size;
    uint32_t crc = huddle_crc(huddle_crc(chunk.header[4], head, head_size), body, body_size);
    chunk.header[4] = huddle_crc(crc, zeros, padding_of(&chunk));
    return chunk;
}

int huddle_file_append(struct capture_file *file, const struct sealed_chunk *chunk)
{
    const struct iovec parts[] = {
        {(void *)chunk->header, sizeof chunk->header},
        {(void *)chunk->head, chunk->head_size},
        {(void *)chunk->body, chunk->body_size},
        {zeros, padding_of(chunk)},
    };
    return append(file, parts, sizeof parts / sizeof *parts);
}

// Writing the zeros finds a full disk now, which a mapping would report by SIGBUS.
int huddle_file_append_live(struct capture_file *file, uint32_t type, size_t size, void **out)
{
    struct sealed_chunk chunk = begin_chunk(type, ENCODING_LIVE, size);
    uint64_t offset = file->size + sizeof chunk.header;
    int failure = huddle_file_append(file, &chunk);
    if (failure)
        return failure;
    size_t lead = offset % (size_t)getpagesize();
    char *pages = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd,
                       (off_t)(offset - lead));
    if (pages == MAP_FAILED)
        return errno;
    *out = pages + lead;
    return 0;
}

void huddle_live_unmap(void *payload, size_t size)
{
    size_t lead = (uintptr_t)payload % (size_t)getpagesize();
    if (!IS_SEALED())
        munmap((char *)payload - lead, lead + size);
}
