// text.h: strings of a fixed size, made without the C library.
#pragma once

#include "compiler.h"

enum {
    TEXT_BYTES = 4096,
};

// Zeroed, it is empty. It always ends in a NUL, and what does not fit is left off.
struct text {
    size_t size;
    char at[TEXT_BYTES];
};

LOCAL void append_char(struct text *text, char c)
{
    if (text->size < TEXT_BYTES - 1)
        text->at[text->size++] = c;
    text->at[text->size] = '\0';
}

LOCAL void append(struct text *text, const char *more)
{
    while (*more)
        append_char(text, *more++);
}

LOCAL void cut_to(struct text *text, size_t size)
{
    text->at[text->size = size] = '\0';
}

#define DECIMAL "0123456789", 10
#define HEX "0123456789abcdef", 16
#define UPPER_HEX "0123456789ABCDEF", 16

LOCAL void append_number(struct text *text, uintptr_t number, const char *digits, unsigned base,
                         int width)
{
    if (number >= base || width > 1)
        append_number(text, number / base, digits, base, width - 1);
    append_char(text, digits[number % base]);
}

LOCAL bool same_text(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

LOCAL const char *file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}
