// SPDX-License-Identifier: 0BSD
// Tells the runtime what becomes of the process, where no destructor does. The blocks of a program
// that another replaces are no leaks.
#include "heap.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

bool huddle_heap_is_sealed;

static void tell(struct request request)
{
    int before = errno;
    huddle_runtime()->serve(&request);
    errno = before;
}

void huddle_before_filter(const struct request *request)
{
    bool was_inside = huddle_heap_is_inside;
    huddle_heap_is_inside = true;
    if (huddle_heap_loader.size)
        huddle_heap_learn_stack();
    tell(*request);
    huddle_heap_is_sealed = true;
    huddle_heap_is_inside = was_inside;
}

void huddle_heap_before_exec(char *const *environment)
{
    if (huddle_heap_is_sealed) // it may be a copy from before
        huddle_hide_spool(environment);
    tell((struct request){REQUEST_REPLACE});
}

int huddle_heap_after_exec(int result)
{
    tell((struct request){REQUEST_RESUME});
    return result;
}

#define REPLACING(environment, call) \
    (huddle_heap_before_exec(environment), huddle_heap_after_exec(call))

STANDS_IN_FOR(execve)
int execve(const char *path, char *const argv[], char *const envp[])
{
    return REPLACING(envp, NEXT(execve)(path, argv, envp));
}

STANDS_IN_FOR(execvpe)
int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return REPLACING(envp, NEXT(execvpe)(file, argv, envp));
}

STANDS_IN_FOR(fexecve)
int fexecve(int fd, char *const argv[], char *const envp[])
{
    return REPLACING(envp, NEXT(fexecve)(fd, argv, envp));
}

STANDS_IN_FOR(execv)
int execv(const char *path, char *const argv[])
{
    return REPLACING(environ, NEXT(execv)(path, argv));
}

STANDS_IN_FOR(execvp)
int execvp(const char *file, char *const argv[])
{
    return REPLACING(environ, NEXT(execvp)(file, argv));
}

#if __GLIBC_PREREQ(2, 34)
STANDS_IN_FOR(execveat)
int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags)
{
    return REPLACING(envp, NEXT(execveat)(folder, path, argv, envp, flags));
}
#endif

// Its child goes on with the blocks, and has no record yet when it returns.
STANDS_IN_FOR(daemon)
int daemon(int keeps_folder, int keeps_streams)
{
    return REPLACING(NULL, NEXT(daemon)(keeps_folder, keeps_streams));
}

// Declares `argv`, and leaves `list` at what follows its NULL.
#define GATHER_ARGUMENTS(first)                                               \
    va_list list;                                                             \
    size_t count = 1;                                                         \
    va_start(list, first);                                                    \
    for (const char *word = (first); word; word = va_arg(list, const char *)) \
        count++;                                                              \
    va_end(list);                                                             \
    char *argv[count];                                                        \
    argv[0] = (char *)(first);                                                \
    va_start(list, first);                                                    \
    for (size_t i = 1; i < count; i++)                                        \
    argv[i] = va_arg(list, char *)

STANDS_IN_FOR(execl)
int execl(const char *path, const char *first, ...)
{
    GATHER_ARGUMENTS(first);
    va_end(list);
    return execv(path, argv);
}

STANDS_IN_FOR(execlp)
int execlp(const char *file, const char *first, ...)
{
    GATHER_ARGUMENTS(first);
    va_end(list);
    return execvp(file, argv);
}

STANDS_IN_FOR(execle)
int execle(const char *path, const char *first, ...)
{
    GATHER_ARGUMENTS(first);
    char *const *envp = va_arg(list, char *const *);
    va_end(list);
    return execve(path, argv, envp);
}

STANDS_IN_FOR(_exit)
void _exit(int status)
{
    tell((struct request){REQUEST_EXIT});
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
