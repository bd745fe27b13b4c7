// Preloaded, this makes a program with a window repeatable, and shows what it showed.
//
// The program's own clock ticks once for each reading. Each image that a software driver sends to
// the X server is saved as $SCREEN_FOLDER/N, from 1, and the program ends after $SCREEN_IMAGES.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static bool is_in_program(void *address)
{
    Dl_info info;
    struct link_map *module;
    return dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) && !*module->l_name;
}

static struct timeval tick(void)
{
    static long microseconds = 1000000000;
    microseconds += 10000;
    return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_in_program(__builtin_return_address(0)))
        return (int)syscall(SYS_clock_gettime, clock, time);
    struct timeval now = tick();
    TIMEVAL_TO_TIMESPEC(&now, time);
    return 0;
}

int gettimeofday(struct timeval *time, void *zone)
{
    if (!is_in_program(__builtin_return_address(0)))
        return (int)syscall(SYS_gettimeofday, time, zone);
    *time = tick();
    return 0;
}

typedef unsigned put_image(void *connection, uint8_t format, uint32_t drawable, uint32_t context,
                           uint16_t width, uint16_t height, int16_t x, int16_t y, uint8_t padding,
                           uint8_t depth, uint32_t size, const uint8_t *bytes);
put_image xcb_put_image;

unsigned xcb_put_image(void *connection, uint8_t format, uint32_t drawable, uint32_t context,
                       uint16_t width, uint16_t height, int16_t x, int16_t y, uint8_t padding,
                       uint8_t depth, uint32_t size, const uint8_t *bytes)
{
    static long shown;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%ld", getenv("SCREEN_FOLDER"), ++shown);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (write(file, bytes, size) != size || close(file))
        _exit(3);
    if (shown == strtol(getenv("SCREEN_IMAGES") ?: "0", NULL, 10))
        _exit(0);
    put_image *real = (put_image *)dlsym(dlopen("libxcb.so.1", RTLD_LAZY), "xcb_put_image");
    return real(connection, format, drawable, context, width, height, x, y, padding, depth, size,
                bytes);
}
