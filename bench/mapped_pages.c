// Preloaded by bench/pages. At exit, prints how many bytes of the program's MAPPED_RANGE, a
// link-time address and a size, are in its page tables.
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    PRESENT_BIT = 63,
};

__attribute__((destructor)) static void print_mapped_bytes(void)
{
    char *range = getenv("MAPPED_RANGE");
    if (!range)
        return;
    uint64_t start = _r_debug.r_map->l_addr + strtoull(range, &range, 10);
    uint64_t end = start + strtoull(range, NULL, 10), bytes = 0, entry;
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    for (uint64_t page = start / PAGE; page * PAGE < end; page++)
        if (pread(pagemap, &entry, sizeof entry, (off_t)(page * sizeof entry)) == sizeof entry)
            bytes += (entry >> PRESENT_BIT) * PAGE;
    printf("%lu\n", bytes);
}
