// compiler.h: atomics and attributes, as each compiler spells them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An atomic number or pointer.
typedef volatile uintptr_t word;

#if defined(__GNUC__) || defined(__clang__)
#define UNTRACED __attribute__((no_instrument_function))
#define NOINLINE __attribute__((noinline))
#define KEPT __attribute__((used))
#define RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define STORE(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define REPLACE(at, old, value) __sync_bool_compare_and_swap(at, old, value)
#define COUNT_ONE(at) __atomic_fetch_add(at, 1, __ATOMIC_RELAXED)
typedef uint64_t counter __attribute__((aligned(8)));
#else // MSVC, where volatile orders loads and stores on x86 and x64
#include <intrin.h>
#define UNTRACED
#define NOINLINE __declspec(noinline)
#define KEPT
#define RETURN_ADDRESS() ((uintptr_t)_ReturnAddress())
#define LOAD(at) (*(at))
#define STORE(at, value) (*(at) = (value))
#define REPLACE(at, old, value)                                                             \
    (_InterlockedCompareExchangePointer((void *volatile *)(at), (void *)(uintptr_t)(value), \
                                        (void *)(uintptr_t)(old)) == (void *)(uintptr_t)(old))
#define COUNT_ONE(at) \
    for (__int64 was = *(at); _InterlockedCompareExchange64(at, was + 1, was) != was; was = *(at))
typedef volatile __int64 counter;
#endif

#define LOCAL static UNTRACED

// `c++ game.cpp huddle_recorder.c` takes both for C++.
#ifdef __cplusplus
#define EXTERN extern "C"
#else
#define EXTERN extern
#endif

// Protected, so that a library calls its own hooks and not the empty ones that glibc exports.
#ifdef _WIN32
#define PUBLIC EXTERN UNTRACED NOINLINE KEPT
#else
#define PUBLIC EXTERN UNTRACED NOINLINE KEPT __attribute__((visibility("protected")))
#endif

// Returns the value before.
LOCAL uintptr_t add_to(word *at, intptr_t amount)
{
    for (;;) {
        uintptr_t before = LOAD(at);
        if (REPLACE(at, before, before + (uintptr_t)amount))
            return before;
    }
}
