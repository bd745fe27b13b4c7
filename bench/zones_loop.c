// Prints what a zone costs, and then its two clock reads, in nanoseconds: the medians of rounds
// that take turns. Compiled as C++ with TRACY_ENABLE, the zone is Tracy's.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#define ZONE(name) ZoneScopedN(name)
#else
#include <huddle/huddle.h>
#define ZONE(name) HUDDLE_ZONE(name)
#endif

enum {
    ROUNDS = 25
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

// With `work` above 0, zones nest and last a varying while, as a game's do.
static void run_zones(long count, unsigned work)
{
    for (long i = 0; i < count && !work; i++) {
        ZONE("empty");
        __asm__ volatile("");
    }
    for (unsigned long i = 0, dice = 1; i < (unsigned long)count / 4 && work; i++) {
        ZONE("entity");
        for (int part = 0; part < 3; part++) {
            ZONE("component");
            dice = dice * 6364136223846793005U + 1;
            for (unsigned long left = (dice >> 33) % work; left > 0; left--)
                __asm__ volatile("");
        }
    }
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) / ROUNDS : 0;
    unsigned work = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    double zones[ROUNDS], reads[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        run_zones(count, work);
        double middle = now_ns();
        for (long i = 0; i < 200000; i++)
            __asm__ volatile("rdtsc; rdtsc" ::: "rax", "rdx");
        zones[round] = (middle - start) / (double)count;
        reads[round] = (now_ns() - middle) / 200000;
    }
    printf("%f %f\n", median(zones), median(reads));
    return 0;
}
