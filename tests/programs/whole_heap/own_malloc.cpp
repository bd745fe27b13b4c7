// An allocator like jemalloc, linked in: it maps one chunk at the start and others as it needs
// them, and its `new` does not call malloc. main() takes 1,006 blocks, and leaks one of 1,001
// bytes.
#include <cstdlib>
#include <cstring>
#include <new>
#include <sys/mman.h>

static char *next, *end;

static void grow(size_t size)
{
    next = (char *)mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    end = next + size;
}

static void *take(size_t size)
{
    size = (size + 255) / 256 * 256;
    if (size > size_t(end - next))
        grow(size + (1 << 20));
    return (next += size) - size;
}

static volatile long frees;

#define ENTRY __attribute__((noinline))
extern "C" {
ENTRY void *malloc(size_t size)
{
    return take(size);
}
ENTRY void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}
ENTRY void *realloc(void *block, size_t size)
{
    return block ? memmove(take(size), block, 1) : take(size);
}
ENTRY int posix_memalign(void **out, size_t alignment, size_t size)
{
    return alignment > 256 ? 22 : !(*out = take(size));
}
ENTRY void free(void *block)
{
    frees = frees + !!block;
}
}

ENTRY void *operator new(size_t size)
{
    if (size >> 40)
        throw std::bad_alloc();
    return take(size);
}
ENTRY void operator delete(void *) noexcept
{
    frees = frees + 2;
}

static void *volatile blocks[1000];

int main(int argc, char **)
{
    grow(64 << 20);
    try {
        blocks[0] = operator new(size_t(argc) << 50);
    } catch (const std::bad_alloc &) {
    }
    for (auto &block : blocks)
        block = malloc(100000);
    for (auto &block : blocks)
        free(block);
    free(blocks[0] = realloc(blocks[1] = calloc(10, 200), 3000));
    operator delete(blocks[0] = operator new(4000));
    void *aligned;
    if (posix_memalign(&aligned, 64, 5000) || !posix_memalign(&aligned, 512, 6000))
        return 1;
    free(aligned);
    free(blocks[0] = malloc(7000));
    blocks[0] = malloc(1001);
}
