// clock.h: monotonic time, in seconds.
#pragma once

#include <math.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NO_DEADLINE ((double)INFINITY)

static inline double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline uint64_t clock_now_ns(void)
{
    return (uint64_t)(clock_now() * 1e9);
}

static inline double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

// A limit of zero means none.
static inline double deadline_after(double seconds)
{
    return seconds > 0 ? clock_now() + seconds : NO_DEADLINE;
}
