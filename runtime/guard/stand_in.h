// SPDX-License-Identifier: 0BSD
// stand_in.h: functions of libc that a preloaded library answers for, and passes on.
#pragma once

#include "../zones/runtime.h"

#define EXPORT __attribute__((visibility("default")))

// Put this before a stand-in that calls NEXT(name). It looks the function up at the start, since
// dlsym() is not safe in a signal handler or after a fork.
#define STANDS_IN_FOR(name)                                         \
    EXPORT __typeof__(name) name;                                   \
    static void *next_##name;                                       \
    __attribute__((constructor)) static void take_over_##name(void) \
    {                                                               \
        huddle_redirect(#name, (void *)NEXT(name), (void *)(name)); \
    }
#define NEXT(name) ((__typeof__(name) *)huddle_next_function(&next_##name, #name))

#pragma GCC visibility push(hidden)

// The library is never loaded late, and other models can call malloc.
#define HEAP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// The thread is in a call of the malloc family, or in this library's own work. Whatever it calls
// meanwhile is not the program's doing.
extern HEAP_THREAD_LOCAL bool huddle_heap_is_inside;

struct address_range {
    uintptr_t start, size;
};

static inline bool range_holds(struct address_range range, const void *address)
{
    return (uintptr_t)address - range.start < range.size;
}

void *huddle_next_function(void **known, const char *name);
// Makes a look-up that would find `next` find `stand_in`, even one that passes over preloaded
// libraries, as with RTLD_DEEPBIND. Returns the segment that holds `next`.
struct address_range huddle_redirect(const char *name, void *next, void *stand_in);

// Keeps the programs that get this environment from recording.
void huddle_hide_spool(char *const *environment);

// Goes past the stand-ins.
long huddle_system_call(long number, const long arguments[6]);

// Each library that has seccomp.c defines these.
void huddle_before_filter(const struct request *request);
long huddle_pass_system_call(long number, const long arguments[6]);

#pragma GCC visibility pop
