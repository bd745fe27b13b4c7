// What telemetry.h has to remember: the session, silenced zones, and locks.
#include "clock.h"
#include "thread.h"

#include <errno.h>
#include <huddle/foreign.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_HELD = 16, // by one thread
    LOCK_BITS = 10,
    PROBES = 8,
};

struct named_lock {
    uint64_t address;
    char name[56];
};

uint64_t huddle_tm_mask = UINT64_MAX;
int huddle_tm_is_paused;
__attribute__((weak)) tm_api *huddle_tm_api;

static bool owns_capture, is_closed;
static struct named_lock named_locks[1 << LOCK_BITS];
static THREAD_LOCAL uint64_t silenced; // a bit for each open tmEnter(), the innermost lowest
static THREAD_LOCAL uint64_t held[MOST_HELD];

void *huddle_tm_handle(void)
{
    static uint64_t nothing;
    return &nothing;
}

static bool start_capture(const char *program, const char *path)
{
    char in_folder[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        snprintf(in_folder, sizeof in_folder, "%s/%s.hud", path, program ? program : "capture");
        path = in_folder;
    }
    if (huddle_start(path) != 0)
        return errno == EBUSY;
    RELAXED_STORE(&owns_capture, true);
    return true;
}

int huddle_tm_open(const char *program, const char *path)
{
    int before = errno;
    bool is_open = path ? start_capture(program, path) : RELAXED_LOAD(&huddle_enabled);
    if (is_open)
        RELAXED_STORE(&is_closed, false);
    errno = before;
    return is_open;
}

void huddle_tm_close(void)
{
    RELAXED_STORE(&is_closed, true);
    if (__atomic_exchange_n(&owns_capture, false, __ATOMIC_RELAXED))
        huddle_stop();
}

int huddle_tm_is_running(void)
{
    return RELAXED_LOAD(&huddle_enabled) && !RELAXED_LOAD(&is_closed);
}

// Programs scale it by the rate of the CPU's counter.
uint64_t huddle_tm_time(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return huddle_monotonic_ns();
#endif
}

// Programs pass either kind of id, often cut to 32 bits.
void huddle_tm_name_thread(uint64_t thread, const char *name)
{
    if (!thread || (uint32_t)thread == (uint32_t)(uintptr_t)pthread_self() ||
        thread == (uint64_t)syscall(SYS_gettid))
        huddle_name_thread(name);
}

huddle_scope huddle_tm_enter(struct huddle_site *site, enum huddle_kind kind, const char *function,
                             int is_constant, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    huddle_scope scope;
    if (format && format[0] == '%' && format[1] == 's' && !format[2]) {
        const char *name = va_arg(arguments, const char *);
        scope = huddle_enter(is_constant || name == function ? site : NULL, kind, name);
    } else {
        scope = huddle_enter(NULL, kind, huddle_tm_vformat(format, arguments).text);
    }
    va_end(arguments);
    return scope;
}

void huddle_tm_push(huddle_scope scope)
{
    silenced = silenced << 1 | !scope;
}

void huddle_tm_pop(void)
{
    bool was_silenced = silenced & 1;
    silenced >>= 1;
    if (!was_silenced)
        huddle_leave(HUDDLE_INNERMOST);
}

static void plot(double value, bool is_format, const char *name, va_list arguments)
{
    huddle_plot(is_format ? huddle_tm_vformat(name, arguments).text : name, value);
}

void huddle_tm_plot(int count, double first, double value, const char *name, ...)
{
    (void)first;
    va_list arguments;
    va_start(arguments, name);
    plot(value, count > 2, name, arguments);
    va_end(arguments);
}

void huddle_tm_plot_without_flags(int count, double first, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    plot(first, count > 1, name, arguments);
    va_end(arguments);
}

static struct named_lock *find_lock(uint64_t lock, bool may_add)
{
    size_t home = hash_of_address(lock, LOCK_BITS);
    for (size_t i = 0; lock && i < PROBES; i++) {
        struct named_lock *named = &named_locks[(home + i) % (1 << LOCK_BITS)];
        uint64_t address = RELAXED_LOAD(&named->address);
        if (!address && !may_add)
            break;
        if ((!address && CLAIM(&named->address, &address, lock)) || address == lock)
            return named;
    }
    return NULL;
}

// The last byte stays 0, so a thread that reads meanwhile gets at worst a mix of two names.
void huddle_tm_name_lock(uint64_t lock, const char *name)
{
    struct named_lock *named = find_lock(lock, true);
    if (named && name)
        strncpy(named->name, name, sizeof named->name - 1);
}

const char *huddle_tm_lock_name(uint64_t lock)
{
    const struct named_lock *named = find_lock(lock, false);
    return named && named->name[0] ? named->name : NULL;
}

// Each hold has its own span, as a lock can be recursive or shared.
static uint64_t span_of(const uint64_t *hold)
{
    return (uintptr_t)hold;
}

void huddle_tm_hold(uint64_t lock, const char *description)
{
    uint64_t *hold = held;
    while (*hold && hold < &held[MOST_HELD - 1])
        hold++;
    *hold = lock;
    const char *name = huddle_tm_lock_name(lock);
    name = name ? name : description ? description : "lock";
    huddle_span_begin(span_of(hold), huddle_format("%s (held)", name).text);
}

void huddle_tm_release(uint64_t lock)
{
    for (size_t i = MOST_HELD; lock && i-- > 0;) {
        if (held[i] == lock) {
            held[i] = 0;
            huddle_span_end(span_of(&held[i]));
            return;
        }
    }
}
