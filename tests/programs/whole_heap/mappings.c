// Takes memory from the kernel in the way that the first argument names. The sizes are in MiB.
#undef NDEBUG
#include <assert.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIB (1L << 20)
#define USABLE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    if (!strcmp(way, "zeros"))
        return mmap(NULL, 3 * MIB, USABLE, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0) == MAP_FAILED;
    if (!strcmp(way, "trim")) { // 8, less both ends and a hole
        char *arena = mmap(NULL, 8 * MIB, USABLE, ANONYMOUS, -1, 0);
        assert(!munmap(arena, MIB) && !munmap(arena + 7 * MIB, MIB));
        assert(!munmap(arena + 3 * MIB, MIB) && munmap(arena + MIB + 1, MIB));
    } else if (!strcmp(way, "mremap")) { // 2, which grows to 6; a file counts as nothing
        char *arena =
            mremap(mmap(NULL, 2 * MIB, USABLE, ANONYMOUS, -1, 0), 2 * MIB, 6 * MIB, MREMAP_MAYMOVE);
        assert(mremap(arena, 6 * MIB, 1L << 60, 0) == MAP_FAILED);
        char *file = mmap(NULL, MIB, USABLE, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);
        assert(mremap(file, MIB, 2 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
    } else if (!strcmp(way, "commit")) { // 4 of a large range, of which 1 and 1 go back
        char *range = mmap(NULL, 4096 * MIB, PROT_NONE, ANONYMOUS, -1, 0);
        assert(!mprotect(range, 2 * MIB, USABLE) && !mprotect(range, 4 * MIB, USABLE));
        assert(!mprotect(range, MIB, PROT_NONE));
        assert(mmap(range + MIB, MIB, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    } else if (!strcmp(way, "break")) { // 3, then 5, then 4
        char *start = sbrk(3 * MIB);
        assert(!brk(start + 5 * MIB) && (long)sbrk(-MIB) != -1 && (long)sbrk(1L << 60) == -1);
    } else { // 7, then 1
        assert(!syscall(SYS_munmap, syscall(SYS_mmap, 0L, 7 * MIB, USABLE, ANONYMOUS, -1, 0L),
                        6 * MIB));
    }
    return 0;
}
