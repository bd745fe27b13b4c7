// SPDX-License-Identifier: 0BSD
// hook.c: preloaded into every program of a build, to step in when a linker or compiler starts.
//
// Catching exec finds the very linker that the build chose, however it chose it. A linker is run
// through huddle's shim; a compiler gets -ffunction-sections, or in a trial is run through huddle's
// driver. These functions run between vfork and exec, so they take no lock and use only the stack.
#include "protocol.h"
#include "tools.h"
#include "writes.h"

#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static const char preload_prefix[] = "LD_PRELOAD=";

static char library[PATH_MAX], folder[PATH_MAX], shim[PATH_MAX + sizeof HOOK_SHIM_NAME];
static char driver[PATH_MAX + sizeof HOOK_DRIVER_NAME];
static char no_flags[PATH_MAX + sizeof HOOK_NO_FLAGS_NAME];
static char data_sections[PATH_MAX + sizeof HOOK_DATA_SECTIONS_NAME];
static __typeof__(execve) *real_execve, *real_execvpe;
static __typeof__(posix_spawn) *real_spawn, *real_spawnp;

// Also called on first use, since another library's constructor may run a program before ours.
__attribute__((constructor)) static void start(void)
{
    if (real_execve)
        return;
    Dl_info self;
    if (dladdr((void *)start, &self) && strrchr(self.dli_fname, '/')) {
        snprintf(library, sizeof library, "%s", self.dli_fname);
        snprintf(folder, sizeof folder, "%s", self.dli_fname);
        *strrchr(folder, '/') = '\0';
        snprintf(shim, sizeof shim, "%s/%s", folder, HOOK_SHIM_NAME);
        snprintf(driver, sizeof driver, "%s/%s", folder, HOOK_DRIVER_NAME);
        snprintf(no_flags, sizeof no_flags, "%s/%s", folder, HOOK_NO_FLAGS_NAME);
        snprintf(data_sections, sizeof data_sections, "%s/%s", folder, HOOK_DATA_SECTIONS_NAME);
        writes_start(folder);
    }
    real_spawn = (__typeof__(real_spawn))dlsym(RTLD_NEXT, "posix_spawn");
    real_spawnp = (__typeof__(real_spawn))dlsym(RTLD_NEXT, "posix_spawnp");
    real_execvpe = (__typeof__(real_execve))dlsym(RTLD_NEXT, "execvpe");
    real_execve = (__typeof__(real_execve))dlsym(RTLD_NEXT, "execve");
}

// How the caller wanted the program started.
struct launch {
    bool searches_path;
    bool spawns; // rather than replacing this process
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int launch_now(const struct launch *how, const char *path, char *const argv[],
                      char *const envp[])
{
    if (!how->spawns)
        return (how->searches_path ? real_execvpe : real_execve)(path, argv, envp);
    return (how->searches_path ? real_spawnp : real_spawn)(how->pid, path, how->actions,
                                                           how->attributes, argv, envp);
}

static size_t count_of(char *const list[])
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static const char *setting(char *const envp[], const char *prefix)
{
    for (; envp && *envp; envp++)
        if (!strncmp(*envp, prefix, strlen(prefix)))
            return *envp + strlen(prefix);
    return NULL;
}

// Some build tools give their commands an environment of their own making.
static int launch_hooked(const struct launch *how, const char *path, char *const argv[],
                         char *const envp[])
{
    const char *others = setting(envp, preload_prefix);
    if (others && strstr(others, library))
        return launch_now(how, path, argv, envp);

    char preload[sizeof preload_prefix + strlen(library) + 1 + (others ? strlen(others) : 0)];
    char *end = stpcpy(stpcpy(preload, preload_prefix), library);
    if (others)
        stpcpy(stpcpy(end, ":"), others);
    size_t count = count_of(envp), kept = 0;
    char *environment[count + 2];
    for (size_t i = 0; i < count; i++)
        if (strncmp(envp[i], preload_prefix, strlen(preload_prefix)) != 0)
            environment[kept++] = envp[i];
    environment[kept++] = preload;
    environment[kept] = NULL;
    return launch_now(how, path, argv, environment);
}

static int launch_through(const struct launch *how, char *helper, char *flag, const char *path,
                          char *const argv[], char *const envp[])
{
    size_t count = count_of(argv);
    char *changed[count + 4], *front[] = {helper, flag, folder, (char *)path};
    memcpy(changed, front, sizeof front);
    memcpy(changed + 4, argv + 1, count * sizeof *argv);
    return launch_hooked(how, helper, changed, envp);
}

static int launch(const struct launch *how, const char *path, char *const argv[],
                  char *const envp[])
{
    start();
    size_t count = count_of(argv);
    if (!count || setting(envp, HOOK_INSIDE_LINK "=") || access(shim, X_OK) != 0)
        return launch_now(how, path, argv, envp);

    // A caller that walks PATH itself must see each miss fail.
    bool exists = (how->searches_path && !strchr(path, '/')) || access(path, X_OK) == 0;
    if (exists && is_linker(path, argv))
        return launch_through(how, shim, HOOK_SHIM_FLAG, path, argv, envp);
    if (!is_compiler(path, argv) || setting(envp, HOOK_INSIDE_COMPILE "="))
        return launch_hooked(how, path, argv, envp);
    if (exists && access(driver, X_OK) == 0)
        return launch_through(how, driver, HOOK_DRIVER_FLAG, path, argv, envp);

    if (only_assembles(argv) || access(no_flags, F_OK) == 0)
        return launch_hooked(how, path, argv, envp);
    size_t options = option_count(argv), end = options;
    char *changed[count + 3];
    memcpy(changed, argv, options * sizeof *argv);
    if (!has_flag(argv, "function-sections"))
        changed[end++] = "-ffunction-sections";
    if (!has_flag(argv, "data-sections") && access(data_sections, F_OK) == 0)
        changed[end++] = "-fdata-sections";
    memcpy(changed + end, argv + options, (count - options + 1) * sizeof *argv);
    return launch_hooked(how, path, changed, envp);
}

static int launch_listed(const struct launch *how, const char *path, const char *first,
                         va_list rest, bool environment_follows)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *next = first; next; next = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return launch(how, path, argv, environment_follows ? va_arg(rest, char **) : environ);
}

// For a sanitized tool of the build that is given ASAN_OPTIONS of its own. It would refuse to start
// behind this library.
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

// libc's own variants call execve internally, out of reach, so each needs its own stand-in.

static const struct launch by_path = {0}, by_name = {.searches_path = true};

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return launch(&by_path, path, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return launch(&by_path, path, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return launch(&by_name, file, argv, envp);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return launch(&by_name, file, argv, environ);
}

#define DEFINE_LISTED_EXEC(name, how, environment_follows)                        \
    EXPORT int name(const char *path, const char *arg, ...)                       \
    {                                                                             \
        va_list rest;                                                             \
        va_start(rest, arg);                                                      \
        int result = launch_listed(&(how), path, arg, rest, environment_follows); \
        va_end(rest);                                                             \
        return result;                                                            \
    }

DEFINE_LISTED_EXEC(execl, by_path, false)
DEFINE_LISTED_EXEC(execle, by_path, true)
DEFINE_LISTED_EXEC(execlp, by_name, false)

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch(&(struct launch){false, true, pid, actions, attributes}, path, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch(&(struct launch){true, true, pid, actions, attributes}, file, argv, envp);
}
