// heap_loop PAIRS [threaded]: replaces blocks of 16 to 1,039 bytes at random, in a table of 4,096.
// Prints the nanoseconds for each malloc and free.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void *blocks[4096];

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *loop(void *argument)
{
    long pairs = strtol(argument, NULL, 10);
    uint64_t random = 1;
    double start = now_ns();
    for (long i = 0; i < pairs; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        void **slot = &blocks[random >> 52];
        free(*slot);
        *slot = malloc(16 + (random >> 32) % 1024);
    }
    printf("pair: %f\n", (now_ns() - start) / (double)pairs);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc == 2)
        loop(argv[1]);
    else if (argc == 3 && pthread_create(&thread, NULL, loop, argv[1]) == 0)
        pthread_join(thread, NULL);
    return 0;
}
