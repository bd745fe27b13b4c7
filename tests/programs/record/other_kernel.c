// Preloaded into huddle, it plays a kernel that this machine does not have: one that lets nothing
// be written through /proc/PID/mem, on a CPU with two kinds of core.
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef long any_call(long, ...);

static long real_call(long number, const long *with)
{
    any_call *next = (any_call *)dlsym(RTLD_NEXT, "syscall");
    return next(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    char link[64], path[256] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0 && !strcmp(strrchr(path, '/') ?: "", "/mem")) {
        errno = EIO;
        return -1;
    }
    return real_call(SYS_pwrite64, (long[6]){fd, (long)bytes, (long)size, offset});
}

// A run spends a quarter of its time on the cores of PMU 4, and the rest on those of PMU 10.
static int open_counter(const struct perf_event_attr *attributes)
{
    int is_small = attributes->config >> PERF_PMU_TYPE_SHIFT == 10, ends[2];
    uint64_t reading[] = {is_small ? 600 : 400, 100, is_small ? 75 : 25};
    if (pipe(ends) != 0 || write(ends[1], reading, sizeof reading) < 0)
        return -1;
    close(ends[1]);
    return ends[0];
}

long syscall(long number, ...)
{
    long with[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        with[i] = va_arg(arguments, long);
    va_end(arguments);
    return number == SYS_perf_event_open ? open_counter((const void *)with[0])
                                         : real_call(number, with);
}
