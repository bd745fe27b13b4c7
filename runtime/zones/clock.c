#include "clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    PAIR_ATTEMPTS = 8,
    PAIR_MOST_NS = 2000, // a pair that took longer was interrupted
    CALIBRATION_NS = 200 * 1000,
    CALIBRATION_MOST_NS = 20 * 1000 * 1000, // for a coarse clock to make this many ticks:
    CALIBRATION_TICKS = 10000,
    JUMP_NS = 500 * 1000, // less than this and a fiftieth of the time between pairs is no jump
};

bool huddle_clock_is_tsc;

static struct {
    enum zones_clock kind;
    uint64_t (*read_custom)(void);
    double claimed_rate;
    bool is_chosen, is_calibrated, has_failed, is_being_verified;
    struct clock_pair first, latest, last_good;
    double ticks_per_ns;
    uint64_t coarse_since_ns; // or 0
    struct process_record *record;
} state;

uint64_t huddle_monotonic_ns(void)
{
    struct timespec now;
    uint64_t least = RELAXED_LOAD(&state.coarse_since_ns);
    clock_gettime(least ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);
    return MAX(least, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

uint64_t huddle_clock_read_other(void)
{
    if (ACQUIRE(&state.has_failed))
        return state.last_good.ticks +
               (uint64_t)((double)(huddle_monotonic_ns() - state.last_good.ns) *
                          state.ticks_per_ns);
    return state.read_custom ? state.read_custom() : huddle_monotonic_ns();
}

// In glibc from 2.32. The fence costs more than the reading, and one thread has no need of it.
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

uint64_t huddle_clock_now_in_order(void)
{
#ifdef __x86_64__
    unsigned cpu;
    if (&__libc_single_threaded && __libc_single_threaded)
        return huddle_clock_now();
    if (RELAXED_LOAD(&huddle_clock_is_tsc)) // this form waits too, and is cheaper
        return __builtin_ia32_rdtscp(&cpu) >> TSC_SHIFT;
    __builtin_ia32_lfence();
#endif
    return huddle_clock_now();
}

// The kernel takes it off this list if it is unsteady, or differs between CPUs.
static bool kernel_trusts_tsc(void)
{
#ifdef __x86_64__
    const unsigned extended_features = 0x80000001, has_rdtscp = 1 << 27;
    unsigned unused, features;
    if (!__get_cpuid(extended_features, &unused, &unused, &unused, &features) ||
        !(features & has_rdtscp))
        return false;
    char list[256] = "";
    long fd = syscall(SYS_openat, AT_FDCWD,
                      "/sys/devices/system/clocksource/clocksource0/available_clocksource",
                      O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        syscall(SYS_read, fd, list, sizeof list - 1);
        syscall(SYS_close, fd);
    }
    return !strncmp(list, "tsc ", 4) || strstr(list, " tsc ");
#else
    return false;
#endif
}

void huddle_clock_choose(uint64_t (*read)(void), double ticks_per_second)
{
    const char *wish = getenv(ZONES_CLOCK_VARIABLE);
    bool wants_monotonic = wish && !strcmp(wish, "monotonic");
    state.kind = wants_monotonic       ? ZONES_CLOCK_MONOTONIC
                 : read                ? ZONES_CLOCK_CUSTOM
                 : kernel_trusts_tsc() ? ZONES_CLOCK_TSC
                                       : ZONES_CLOCK_MONOTONIC;
    state.read_custom = state.kind == ZONES_CLOCK_CUSTOM ? read : NULL;
    state.claimed_rate = state.read_custom ? ticks_per_second : 0;
    state.is_chosen = true;
    state.is_calibrated = state.has_failed = false;
    RELAXED_STORE(&huddle_clock_is_tsc, state.kind == ZONES_CLOCK_TSC);
}

static bool read_pair(struct clock_pair *out)
{
    for (int attempt = 0; attempt < PAIR_ATTEMPTS; attempt++) {
        uint64_t before = huddle_monotonic_ns();
        out->ticks = huddle_clock_now_in_order();
        uint64_t took = huddle_monotonic_ns() - before;
        out->ns = before + took / 2;
        if (took < (uint64_t)PAIR_MOST_NS << attempt)
            return true;
    }
    return false;
}

static void accept_pair(struct clock_pair pair)
{
    state.latest = pair;
    if (state.has_failed)
        return;
    state.last_good = pair;
    state.ticks_per_ns =
        (double)(pair.ticks - state.first.ticks) / (double)(pair.ns - state.first.ns);
}

static void give_up(void)
{
    RELEASE(&state.has_failed, true);
    RELAXED_STORE(&huddle_clock_is_tsc, false);
}

static void calibrate(void)
{
    struct clock_pair pair;
    read_pair(&state.first);
    do
        read_pair(&pair);
    while (pair.ns - state.first.ns < (pair.ticks - state.first.ticks < CALIBRATION_TICKS
                                           ? CALIBRATION_MOST_NS
                                           : CALIBRATION_NS));
    state.is_calibrated = true;
    if (pair.ticks > state.first.ticks) {
        accept_pair(pair);
        return;
    }
    state.first.ticks = state.first.ns; // it stands still or runs backwards
    accept_pair((struct clock_pair){pair.ns, pair.ns});
    give_up();
}

static void publish(void)
{
    struct process_record *record = state.record;
    uint32_t spare = !record->latest_pair;
    record->later_pairs[spare] = state.latest;
    RELEASE(&record->latest_pair, spare);
    if (state.has_failed && !state.coarse_since_ns)
        __atomic_fetch_or(&record->flags, PROCESS_CLOCK_FAILED, __ATOMIC_RELAXED);
}

static bool try_to_hold(void)
{
    return !__atomic_exchange_n(&state.is_being_verified, true, __ATOMIC_ACQUIRE);
}

static void hold(void)
{
    while (!try_to_hold())
        if (!IS_SEALED())
            syscall(SYS_sched_yield);
}

static void let_go(void)
{
    RELEASE(&state.is_being_verified, false);
}

void huddle_clock_attach(struct process_record *record)
{
    hold();
    if (!state.is_chosen)
        huddle_clock_choose(NULL, 0);
    if (!state.is_calibrated)
        calibrate();
    record->clock = state.kind;
    record->claimed_ticks_per_second = state.claimed_rate > 0 ? (uint64_t)state.claimed_rate : 0;
    record->first_pair = state.first;
    RELEASE(&state.record, record);
    publish();
    let_go();
    huddle_clock_verify();
}

void huddle_clock_copy_record(struct process_record *out)
{
    huddle_clock_verify();
    hold();
    const uint64_t *words = (const uint64_t *)state.record; // its counts change even now
    for (size_t i = 0; i < sizeof *out / sizeof *words; i++) {
        uint64_t word = RELAXED_LOAD(&words[i]);
        memcpy((char *)out + i * sizeof word, &word, sizeof word);
    }
    let_go();
}

void huddle_clock_go_coarse(void)
{
    huddle_clock_verify();
    RELAXED_STORE(&state.coarse_since_ns, huddle_monotonic_ns());
    give_up();
}

void huddle_clock_after_fork(void)
{
    state.record = NULL;
    let_go();
}

static bool has_jumped(struct clock_pair pair)
{
    double elapsed = (double)(pair.ns - state.latest.ns);
    double counted = (double)(int64_t)(pair.ticks - state.latest.ticks) / state.ticks_per_ns;
    double allowed = JUMP_NS + elapsed / 50 + 2 / state.ticks_per_ns;
    return counted > elapsed + allowed || counted < elapsed - allowed;
}

bool huddle_clock_verify(void)
{
    struct clock_pair pair;
    if (try_to_hold()) {
        if (state.record && read_pair(&pair)) {
            if (!state.has_failed && has_jumped(pair)) {
                give_up();
                read_pair(&pair);
            }
            accept_pair(pair);
            publish();
        }
        let_go();
    }
    return ACQUIRE(&state.has_failed);
}

void huddle_clock_note_backward_step(void)
{
    struct process_record *record = ACQUIRE(&state.record);
    if (record)
        __atomic_fetch_add(&record->backward_steps, 1, __ATOMIC_RELAXED);
}
