// SPDX-License-Identifier: 0BSD
// heap.h: what the parts of libhuddle-heap.so share.
#pragma once

#include "../zones/runtime.h"
#include "hook.h"

#pragma GCC visibility push(hidden)

// The library is never loaded late, and other models can call malloc.
#define HEAP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// The thread is in a call of the malloc family, or in this library's own work. Whatever it calls
// meanwhile is not the program's doing.
extern HEAP_THREAD_LOCAL bool huddle_heap_is_inside;

// A hook in this process.
struct live_hook {
    const struct hook *hook;
    struct huddle_site site;
    uint8_t *stub; // the latest, which serves again if its module returns to the same place
    uintptr_t bias;
};

// Where the dynamic loader's code is. Empty unless there are hooks.
extern struct address_range {
    uintptr_t start, size;
} huddle_heap_loader;

static inline bool range_holds(struct address_range range, const void *address)
{
    return (uintptr_t)address - range.start < range.size;
}

void huddle_heap_load_hooks(const char *path);
// Call it whenever the loader allocates, which it does between mapping a library and running it.
void huddle_heap_hook_new_modules(void);

// Fills the start of a stub.
void huddle_heap_write_thunk(uint8_t *stub, struct live_hook *live);
void huddle_heap_learn_cpu(void);

// The linker makes this the first code to run in the process.
void huddle_heap_start(int argc, char **argv, char **environment);

#pragma GCC visibility pop
