#include "measure/run/page_cache.h"

#include "base/array.h"
#include "base/files/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    MOST_BYTES_CHECKED = 32 << 20, // a game's data can be a thousand times that
};

void page_cache_evict(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    fdatasync(fd); // dirty pages would stay
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static long blocks_read(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_inblock;
}

double page_cache_evictable_share(const char *path)
{
    page_cache_evict(path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (fstat(fd, &info) != 0 || info.st_blocks == 0 || info.st_size == 0)
        return 0;
    long before = blocks_read();
    char block[64 * 1024];
    off_t done = 0;
    for (ssize_t got; done < MOST_BYTES_CHECKED && (got = fd_read(fd, block, sizeof block)) > 0;)
        done += got;
    double expected = (double)info.st_blocks * (double)done / (double)info.st_size;
    return MIN((double)(blocks_read() - before) / expected, 1.0);
}

uint64_t page_cache_fill(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    long before = blocks_read();
    char block[64 * 1024];
    while (fd_read(fd, block, sizeof block) > 0)
        continue;
    return (uint64_t)(blocks_read() - before) * DISK_BLOCK_BYTES;
}
