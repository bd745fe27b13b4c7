// cleanup.h: variables that release what they hold on every path out of their scope.
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// `CLEANUP(binary) struct binary *b = NULL;` calls binary_cleanup(&b) at the end of the scope.
#define CLEANUP(kind) __attribute__((cleanup(kind##_cleanup)))

// Defines that function for an object held by pointer. `destroy` must accept NULL.
#define DEFINE_CLEANUP(kind, destroy)                     \
    static inline void kind##_cleanup(struct kind **held) \
    {                                                     \
        destroy(*held);                                   \
    }

// Hands a pointer over to a new owner, so that its cleanup does nothing.
#define TAKE(pointer)                           \
    ({                                          \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

static inline void heap_cleanup(void *held)
{
    free(*(void **)held);
}

static inline void fd_cleanup(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define AUTO_FREE CLEANUP(heap)
#define AUTO_CLOSE CLEANUP(fd)
