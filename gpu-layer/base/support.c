#define STB_DS_IMPLEMENTATION
#include "base/support.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SMALLEST_BLOCK = 512,
    LARGEST_BLOCK = 1 << 20,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void *or_abort(void *block)
{
    if (!block) {
        fputs("huddle: the Vulkan layer is out of memory\n", stderr);
        abort();
    }
    return block;
}

void *allocate(size_t size)
{
    return or_abort(calloc(1, MAX(size, 1)));
}

void *reallocate(void *block, size_t size)
{
    return or_abort(realloc(block, MAX(size, 1)));
}

void release_array(void *held)
{
    arrfree(*(char **)held);
}

void arena_grow(struct arena *arena, size_t least)
{
    size_t size = arena->newest ? MIN(arena->newest->size * 2, LARGEST_BLOCK) : SMALLEST_BLOCK;
    size = MAX(size, least);
    struct arena_block *block = reallocate(NULL, sizeof *block + size);
    *block = (struct arena_block){arena->newest, size};
    *arena = (struct arena){block, block->bytes, block->bytes + size};
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1) : arena_copy(arena, "", 1);
}

static void add_arguments(char **text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = arrlenu(*text);
    arrsetcap(*text, length + 64);
    size_t room = arrcap(*text) - length;
    size_t added = (size_t)vsnprintf(*text + length, room, format, arguments);
    if (added >= room) {
        arrsetcap(*text, length + added + 1);
        vsnprintf(*text + length, added + 1, format, again);
    }
    va_end(again);
    ARRAY_CUT(*text, length + added);
}

void text_add(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_arguments(text, format, arguments);
    va_end(arguments);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    AUTO_ARRAY char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    add_arguments(&text, format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

void text_add_float(char **text, float value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    char digits[32];
    for (int precision = 6; precision <= 9; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtof(digits, NULL) == value)
            break;
    }
    uselocale(own);
    if (plain)
        freelocale(plain);
    text_add(text, "%s", digits);
}

static void free_blocks(struct arena_block *block)
{
    for (struct arena_block *older; block; block = older) {
        older = block->older;
        free(block);
    }
}

void arena_empty(struct arena *arena)
{
    if (!arena->newest)
        return;
    free_blocks(arena->newest->older);
    arena->newest->older = NULL;
    arena->next = arena->newest->bytes;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->newest);
    *arena = (struct arena){0};
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    return stbds_hash_bytes((void *)bytes, size, hash);
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t thread_id(void)
{
    static _Thread_local uint32_t id;
    return id ? id : (id = (uint32_t)syscall(SYS_gettid));
}
