#include "base/memory.h"

#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

enum {
    ARENA_BLOCK_SIZE = 64 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static char last_input[PATH_MAX];

void memory_note_input(const char *path)
{
    snprintf(last_input, sizeof last_input, "%s", path);
}

static void *or_exit(void *block)
{
    if (block)
        return block;
    fprintf(stderr,
            "huddle: out of memory%s%s\n"
            "  hint: allow it more, or give it smaller or fewer inputs; see docs/limits.md\n",
            *last_input ? "; the last input was " : "", last_input);
    _exit(EXIT_FAILURE);
}

void *must_calloc(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *must_realloc(void *block, size_t size)
{
    return or_exit(realloc(block, size ? size : 1));
}

char *must_strdup(const char *text)
{
    return or_exit(strdup(text));
}

char *must_strndup(const char *text, size_t length)
{
    return or_exit(strndup(text, length));
}

char *must_vasprintf(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t capacity = size > ARENA_BLOCK_SIZE ? size : ARENA_BLOCK_SIZE;
        block = must_realloc(NULL, sizeof *block + capacity);
        *block = (struct arena_block){.older = arena->newest, .size = capacity};
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

void arena_cleanup(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
