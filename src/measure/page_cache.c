#include "measure/page_cache.h"

#include "base/array.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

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
    if (fstat(fd, &info) != 0 || info.st_blocks == 0)
        return 0;
    long before = blocks_read();
    char block[64 * 1024];
    while (fd_read(fd, block, sizeof block) > 0)
        continue;
    return MIN((double)(blocks_read() - before) / (double)info.st_blocks, 1.0);
}
