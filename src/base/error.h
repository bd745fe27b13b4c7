// error.h: failures as values.
//
// A function that can fail returns NULL on success. The lowest layer states the fact, callers
// add their purpose, and only main() prints. Whoever receives an error owns it.
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>

struct error {
    char *message;
    char *hint;    // the next step for the user; may be NULL
    bool is_usage; // the command line was wrong
};

MUST_USE PRINTF_LIKE(1) struct error *error_new(const char *format, ...);
MUST_USE PRINTF_LIKE(1) struct error *error_usage(const char *format, ...);
// Appends the text for the current errno.
MUST_USE PRINTF_LIKE(1) struct error *error_errno(const char *format, ...);

// These two pass NULL through. A later hint replaces an earlier one.
MUST_USE PRINTF_LIKE(2) struct error *error_hint(struct error *err, const char *format, ...);
MUST_USE PRINTF_LIKE(2) struct error *error_context(struct error *err, const char *format, ...);

void error_free(struct error *err);
DEFINE_CLEANUP(error, error_free)

// For failures that only mean "try something else". Frees the error.
bool succeeded(struct error *err);

// Returns from the caller if `call` fails, with the optional printf-style context in front.
#define TRY(call, ...)                                               \
    do {                                                             \
        struct error *tried_ = (call);                               \
        if (tried_) {                                                \
            __VA_OPT__(tried_ = error_context(tried_, __VA_ARGS__);) \
            return tried_;                                           \
        }                                                            \
    } while (0)
