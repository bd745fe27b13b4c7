// A program, or with -DLIBRARY=NAME a library, whose phases take as long as the environment says,
// in milliseconds. They spin, or with SLEEP set they sleep.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TEXT(word) #word
#define NAME(word) TEXT(word)
#define JOIN(a, b) a##b
#define JOINED(a, b) JOIN(a, b)

static double now_ms(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(double ms)
{
    for (double end = now_ms() + ms; now_ms() < end;)
        for (volatile int i = 0; i < 5000; i++)
            continue;
}

static void spend(const char *variable)
{
    double ms = getenv(variable) ? strtod(getenv(variable), NULL) : 0;
    if (ms && getenv("SLEEP"))
        usleep((unsigned)(ms * 1e3));
    else if (ms)
        spin(ms);
}

#ifdef LIBRARY

__attribute__((constructor)) static void JOINED(set_up_, LIBRARY)(void)
{
    spend(NAME(LIBRARY));
}

int LIBRARY(void);
int LIBRARY(void)
{
    return 0;
}

#else

int needed(void) __attribute__((weak));

#ifdef RELOCATE_MS
static int nothing(void)
{
    return 0;
}

// The loader calls this before there is an environment to read.
static int (*resolve(void))(void)
{
    spin(RELOCATE_MS);
    return nothing;
}
static int indirect(void) __attribute__((ifunc("resolve")));
int (*volatile pointer)(void) = indirect;
#endif

__attribute__((constructor)) static void set_up_program(void)
{
    spend("CONSTRUCTOR");
}

static void tear_down(void)
{
    spend("EXIT");
}

__attribute__((noinline)) static void first_frame(void)
{
    puts("first frame");
    spend("LATER");
}

int main(int argc, char **argv)
{
    atexit(tear_down);
    spend("MAIN");
#ifndef STATIC
    for (int i = 1; i < argc; i++)
        if (dlclose(dlopen(argv[i], RTLD_NOW)) != 0)
            return 1;
#endif
    (void)argc, (void)argv;
    first_frame();
    return needed ? needed() : 0;
}

#endif
