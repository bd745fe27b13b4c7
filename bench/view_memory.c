// A level that loads many assets, each in a memory zone of its own. Usage: view_memory ZONES
#include <huddle/huddle.h>

#include <stdlib.h>

int main(int argc, char **argv)
{
    HUDDLE_MEMORY_ZONE("Level");
    for (long i = 0, count = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i < count; i++) {
        HUDDLE_MEMORY_ZONE("Asset %ld", i);
        HUDDLE_ALLOC(2 * i + 1, 1000 + i);
        HUDDLE_ALLOC(2 * i + 2, 64);
        HUDDLE_FREE(2 * i + 2);
    }
    return 0;
}
