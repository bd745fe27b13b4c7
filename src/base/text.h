// text.h: small string helpers. Every `char *` returned is the caller's to free.
#pragma once

#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

NEVER_NULL PRINTF_LIKE(1) char *text_format(const char *format, ...);

// The formatted text of the enclosing function's own variadic arguments.
#define FORMAT_ARGUMENTS(format)                          \
    ({                                                    \
        va_list arguments_;                               \
        va_start(arguments_, format);                     \
        char *text_ = must_vasprintf(format, arguments_); \
        va_end(arguments_);                               \
        text_;                                            \
    })

// Grows a heap string, which may start as NULL.
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
// What follows `prefix` in `text`, or NULL if it starts otherwise.
const char *text_after(const char *text, const char *prefix);

// Whether `text` equals one of the literals that follow it.
#define TEXT_IS_ANY(text, ...) text_is_in(text, (const char *const[]){__VA_ARGS__, NULL})
bool text_is_in(const char *text, const char *const *null_terminated);

// A copy with `new` in the place of each `old`, which is not empty.
char *text_replace(const char *text, const char *old, const char *new);
// "a, b, c and 4 more", from an array.
char *text_list(char *const *items, size_t most);
// A copy in which each byte that is not part of valid UTF-8 has become U+FFFD.
char *text_valid_utf8(const char *text);

// Quantities for people, returned by value so that they can stand in a printf call.
struct short_text {
    char text[32];
};
struct short_text text_bytes(double bytes);     // "12.3 MB"
struct short_text text_seconds(double seconds); // "45.6 ms"
struct short_text text_ns(double ns);           // the same, but down to "789 ns"
struct short_text text_count(uint64_t count);   // "19,300"

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
