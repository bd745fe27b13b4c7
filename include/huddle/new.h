// new.h: reports every C++ allocation to huddle. SPDX-License-Identifier: 0BSD
//
// Include it in one source file of a program. It replaces all forms of operator new and delete, so
// containers and strings count in the memory zone around them. Blocks still come from malloc.
// With HUDDLE_DISABLE it replaces nothing.
#ifndef HUDDLE_NEW_H
#define HUDDLE_NEW_H

#include "huddle.h"

#ifndef __cplusplus
#error "<huddle/new.h> is for C++; in C, use HUDDLE_ALLOC or `huddle record --heap`"
#elif !defined(HUDDLE_DISABLE)

#include <new>
#include <stdlib.h>

// NULL only when there is no new_handler left to ask. `alignment` is 0 for that of malloc.
static void *huddle_try_new_(size_t size, size_t alignment)
{
    size += !size; // each block has an address of its own
    for (;;) {
        void *block = nullptr;
        if (alignment <= sizeof(void *))
            block = malloc(size);
        else if (posix_memalign(&block, alignment, size) != 0)
            block = nullptr;
        if (block) {
            HUDDLE_ALLOC(block, size);
            return block;
        }
        std::new_handler handler = std::get_new_handler();
        if (!handler)
            return nullptr;
        handler();
    }
}

static void *huddle_new_(size_t size, size_t alignment)
{
    if (void *block = huddle_try_new_(size, alignment))
        return block;
#ifdef __cpp_exceptions
    throw std::bad_alloc();
#else
    abort();
#endif
}

static void *huddle_nothrow_new_(size_t size, size_t alignment) noexcept
{
#ifdef __cpp_exceptions
    try {
        return huddle_try_new_(size, alignment);
    } catch (...) { // from the new_handler
        return nullptr;
    }
#else
    return huddle_try_new_(size, alignment);
#endif
}

// Inlined, it would have GCC warn that free() does not go with new.
__attribute__((noinline)) static void huddle_delete_(void *block) noexcept
{
    HUDDLE_FREE(block);
    free(block);
}

// The last argument is empty, or the parameter of the aligned forms.
#define HUDDLE_REPLACE_(NEW, DELETE, alignment, ...)                             \
    void *operator NEW(size_t size __VA_ARGS__)                                  \
    {                                                                            \
        return huddle_new_(size, alignment);                                     \
    }                                                                            \
    void *operator NEW(size_t size __VA_ARGS__, const std::nothrow_t &) noexcept \
    {                                                                            \
        return huddle_nothrow_new_(size, alignment);                             \
    }                                                                            \
    HUDDLE_REPLACE_DELETE_(DELETE, __VA_ARGS__)                                  \
    HUDDLE_REPLACE_DELETE_(DELETE, , size_t __VA_ARGS__)                         \
    HUDDLE_REPLACE_DELETE_(DELETE, __VA_ARGS__, const std::nothrow_t &)
#define HUDDLE_REPLACE_DELETE_(DELETE, ...)                                                       \
    __attribute__((visibility("default"))) void operator DELETE(void *block __VA_ARGS__) noexcept \
    {                                                                                             \
        huddle_delete_(block);                                                                    \
    }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// Before C++14, <new> does not declare the sized forms, which libraries can still call.
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#else
#pragma GCC diagnostic ignored "-Wc++14-compat"
#endif
// clang-format off
HUDDLE_REPLACE_(new, delete, 0, )
HUDDLE_REPLACE_(new[], delete[], 0, )
#ifdef __cpp_aligned_new
HUDDLE_REPLACE_(new, delete, static_cast<size_t>(alignment), , std::align_val_t alignment)
HUDDLE_REPLACE_(new[], delete[], static_cast<size_t>(alignment), , std::align_val_t alignment)
#endif
// clang-format on
#pragma GCC diagnostic pop

#endif
#endif
