// SPDX-License-Identifier: 0BSD
// Only the process that writes a file can tell the build's products from what the user or the
// workload changes meanwhile. Like the rest of the hook, this takes no lock and uses only the
// stack.
#include "writes.h"

#include "protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MOST_TRIES = 3, // a watchdog takes over from a huddle that dies before it has answered
    NO_ANSWER = -1,
};

static char socket_link[PATH_MAX + sizeof HOOK_SOCKET_NAME];
static char new_files[PATH_MAX + sizeof HOOK_NEW_FILES_NAME];
static long long new_since;

// Writes up to PATH_MAX bytes. Returns the end of the path, or NULL.
static char *write_absolute(char *out, int folder, const char *path)
{
    ssize_t length = 0;
    if (*path != '/') {
        char link[32] = "/proc/self/cwd";
        if (folder != AT_FDCWD)
            snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
        length = readlink(link, out, PATH_MAX - 1);
        if (length <= 0)
            return NULL;
        out[length++] = '/';
    }
    return (size_t)length + strlen(path) < PATH_MAX ? stpcpy(out + length, path) : NULL;
}

static int ask(const char *message, size_t size)
{
    struct sockaddr_un address = {AF_UNIX};
    ssize_t length = readlink(socket_link, address.sun_path + 1, sizeof address.sun_path - 1);
    int fd = length > 0 ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return 0;
    socklen_t address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    unsigned char answer;
    bool is_answered =
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, address_size)) == 0 &&
        TEMP_FAILURE_RETRY(send(fd, message, size, MSG_NOSIGNAL)) > 0 &&
        TEMP_FAILURE_RETRY(recv(fd, &answer, 1, 0)) == 1;
    close(fd);
    return is_answered ? answer : NO_ANSWER;
}

// Sets errno if the call must fail. `to` is for a rename only.
static bool may_change(enum hook_write how, int folder, const char *path, int to_folder,
                       const char *to)
{
    int usual_errno = errno, answer = NO_ANSWER;
    char message[1 + 2 * PATH_MAX];
    message[0] = (char)how;
    char *end = path ? write_absolute(message + 1, folder, path) : NULL;
    if (end && to)
        end = write_absolute(end + 1, to_folder, to);
    for (int tries = 0; end && answer == NO_ANSWER && tries < MOST_TRIES; tries++)
        answer = ask(message, (size_t)(end - message));
    errno = answer > 0 ? answer : usual_errno;
    return answer <= 0;
}

static bool may(enum hook_write how, int folder, const char *path)
{
    return may_change(how, folder, path, 0, NULL);
}

static bool may_read(int folder, const char *path)
{
    int usual_errno = errno;
    struct stat info;
    char absolute[PATH_MAX], *end;
    if (new_since && path && fstatat(folder, path, &info, 0) == 0 && S_ISREG(info.st_mode) &&
        info.st_mtim.tv_sec * 1000000000LL + info.st_mtim.tv_nsec > new_since &&
        (end = write_absolute(absolute, folder, path))) {
        long fd = syscall(SYS_openat, AT_FDCWD, new_files,
                          O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        syscall(SYS_write, fd, absolute, end + 1 - absolute);
        syscall(SYS_close, fd);
    }
    errno = usual_errno;
    return true;
}

static bool may_open(int folder, const char *path, int flags)
{
    enum hook_write how = flags & O_TRUNC    ? HOOK_TRUNCATE
                          : flags & O_APPEND ? HOOK_APPEND
                                             : HOOK_UPDATE;
    return flags & (O_WRONLY | O_RDWR | O_CREAT) ? may(how, folder, path) : may_read(folder, path);
}

static bool may_fopen(const char *path, const char *mode)
{
    enum hook_write how = *mode == 'w' ? HOOK_TRUNCATE : *mode == 'a' ? HOOK_APPEND : HOOK_UPDATE;
    return *mode == 'r' && !strchr(mode, '+') ? may_read(AT_FDCWD, path) : may(how, AT_FDCWD, path);
}

#define MODE_AFTER(flags)                                                      \
    ({                                                                         \
        va_list rest;                                                          \
        va_start(rest, flags);                                                 \
        bool has_mode = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE; \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                     \
        va_end(rest);                                                          \
        mode;                                                                  \
    })

// Each row: the result, the name, the parameters, the arguments, and whether to make the call.
#define OPEN(ROW, name)                                                                  \
    ROW(int, name, (const char *path, int flags, ...), (path, flags, MODE_AFTER(flags)), \
        may_open(AT_FDCWD, path, flags))
#define OPENAT(ROW, name)                                      \
    ROW(int, name, (int at, const char *path, int flags, ...), \
        (at, path, flags, MODE_AFTER(flags)), may_open(at, path, flags))
#define FORTIFIED_OPEN(ROW, name) \
    ROW(int, name, (const char *path, int flags), (path, flags), may_open(AT_FDCWD, path, flags))
#define FORTIFIED_OPENAT(ROW, name)                                          \
    ROW(int, name, (int at, const char *path, int flags), (at, path, flags), \
        may_open(at, path, flags))
#define CREAT(ROW, name)                                          \
    ROW(int, name, (const char *path, mode_t mode), (path, mode), \
        may(HOOK_TRUNCATE, AT_FDCWD, path))
#define TRUNCATE(ROW, name)                                        \
    ROW(int, name, (const char *path, off64_t size), (path, size), \
        may(HOOK_TRUNCATE, AT_FDCWD, path))
#define FOPEN(ROW, name) \
    ROW(FILE *, name, (const char *path, const char *mode), (path, mode), may_fopen(path, mode))
#define FREOPEN(ROW, name)                                                                  \
    ROW(FILE *, name, (const char *path, const char *mode, FILE *file), (path, mode, file), \
        may_fopen(path, mode))
#define REMOVE(ROW, name) \
    ROW(int, name, (const char *path), (path), may(HOOK_REMOVE, AT_FDCWD, path))

// clang-format off
#define EACH_CALL(ROW)                                                                           \
    OPEN(ROW, open) OPEN(ROW, open64) FORTIFIED_OPEN(ROW, __open_2)                              \
    FORTIFIED_OPEN(ROW, __open64_2) OPENAT(ROW, openat) OPENAT(ROW, openat64)                    \
    FORTIFIED_OPENAT(ROW, __openat_2) FORTIFIED_OPENAT(ROW, __openat64_2)                        \
    CREAT(ROW, creat) CREAT(ROW, creat64) TRUNCATE(ROW, truncate) TRUNCATE(ROW, truncate64)      \
    FOPEN(ROW, fopen) FOPEN(ROW, fopen64) FREOPEN(ROW, freopen) FREOPEN(ROW, freopen64)          \
    REMOVE(ROW, unlink) REMOVE(ROW, remove)                                                      \
    ROW(int, unlinkat, (int at, const char *path, int flags), (at, path, flags),                 \
        may(HOOK_REMOVE, at, path))                                                              \
    ROW(int, link, (const char *from, const char *to), (from, to),                               \
        may(HOOK_UPDATE, AT_FDCWD, to))                                                          \
    ROW(int, linkat, (int at, const char *from, int to_at, const char *to, int flags),           \
        (at, from, to_at, to, flags), may(HOOK_UPDATE, to_at, to))                               \
    ROW(int, rename, (const char *from, const char *to), (from, to),                             \
        may_change(HOOK_RENAME, AT_FDCWD, from, AT_FDCWD, to))                                   \
    ROW(int, renameat, (int at, const char *from, int to_at, const char *to),                    \
        (at, from, to_at, to), may_change(HOOK_RENAME, at, from, to_at, to))                     \
    ROW(int, renameat2, (int at, const char *from, int to_at, const char *to, unsigned flags),   \
        (at, from, to_at, to, flags), may_change(HOOK_RENAME, at, from, to_at, to))
// clang-format on

// The names come from labels, since libc's headers redirect or inline some of these. The real one
// is also sought on first use, which may be in another library's constructor.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_CALL(result, name, parameters, arguments, is_allowed)                       \
    __attribute__((visibility("default"))) result hooked_##name parameters __asm__(#name); \
    static __typeof__(hooked_##name) *real_##name;                                         \
    result hooked_##name parameters                                                        \
    {                                                                                      \
        if (!real_##name)                                                                  \
            FIND_CALL(, name)                                                              \
        if (*socket_link && !(is_allowed))                                                 \
            return _Generic((result)0, int : -1, default : NULL);                          \
        return real_##name arguments;                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define FIND_CALL(result, name, ...) real_##name = (__typeof__(real_##name))dlsym(RTLD_NEXT, #name);

EACH_CALL(DEFINE_CALL)

void writes_start(const char *folder)
{
    EACH_CALL(FIND_CALL)
    snprintf(socket_link, sizeof socket_link, "%s/%s", folder, HOOK_SOCKET_NAME);
    snprintf(new_files, sizeof new_files, "%s/%s", folder, HOOK_NEW_FILES_NAME);
    new_since = strtoll(getenv(HOOK_NEW_SINCE) ?: "", NULL, 10);
}
