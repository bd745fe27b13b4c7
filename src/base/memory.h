// memory.h: allocation that cannot fail, and arenas for things that die together.
#pragma once

#include "base/cleanup.h"

#include <stdarg.h>
#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))

// Out of memory ends the process; the stash's journal covers the user's files.
NEVER_NULL void *must_calloc(size_t count, size_t size);
NEVER_NULL void *must_realloc(void *block, size_t size);
NEVER_NULL char *must_strdup(const char *text);
NEVER_NULL char *must_strndup(const char *text, size_t length);
NEVER_NULL char *must_vasprintf(const char *format, va_list arguments);
void memory_note_input(const char *path); // its message names the last one

// A zeroed struct is an empty arena.
struct arena {
    struct arena_block *newest;
};

NEVER_NULL void *arena_alloc(struct arena *arena, size_t size); // not zeroed
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
void arena_cleanup(struct arena *arena);
