// Preloaded into huddle, it sends KILL_SIGNAL just before the KILL_AT'th call that changes a file
// or a process: to huddle, or with KILL_GROUP=1 to its group. It says how many such calls there
// were. With KILL_ONCE=FILE, only those count that come once that file is there.
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long calls;
static int huddle;

static long setting(const char *name)
{
    return getenv(name) ? strtol(getenv(name), NULL, 10) : 0;
}

__attribute__((constructor)) static void begin(void)
{
    huddle = getpid();
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
    fprintf(stderr, "killer counted %ld\n", calls);
}

static void count(void)
{
    if (getenv("KILL_ONCE") && access(getenv("KILL_ONCE"), F_OK) != 0)
        return;
    if (++calls == setting("KILL_AT"))
        kill(setting("KILL_GROUP") ? -huddle : huddle, (int)setting("KILL_SIGNAL"));
}

#define COUNTED(name)                                                                   \
    long counted_##name(long, long, long, long) __asm__(#name);                         \
    long counted_##name(long a, long b, long c, long d)                                 \
    {                                                                                   \
        count();                                                                        \
        return ((long (*)(long, long, long, long))dlsym(RTLD_NEXT, #name))(a, b, c, d); \
    }

COUNTED(flock)
COUNTED(fork)
COUNTED(futimens)
COUNTED(link)
COUNTED(mkdtemp)
COUNTED(ptrace)
COUNTED(pwrite)
COUNTED(remove)
COUNTED(rename)
COUNTED(unlink)
COUNTED(utimensat)
COUNTED(write)
