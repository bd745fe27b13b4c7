// Other profilers' formats and wide strings, as printf and UTF-8.
#include "runtime.h"

#include <errno.h>
#include <huddle/foreign.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_FORMAT = 1024
};

struct rewrite {
    const char *from, *to;
    int dialect; // or ANY_DIALECT
};
enum {
    ANY_DIALECT = -1
};

// The first that matches counts. Each starts after a conversion's flags, width and precision.
static const struct rewrite rewrites[] = {
    {"I64", "ll", ANY_DIALECT},    {"I32", "", ANY_DIALECT},       {"I", "z", ANY_DIALECT},
    {"hs", "s", ANY_DIALECT},      {"ls", "s", HUDDLE_PIX_FORMAT}, {"ws", "s", HUDDLE_PIX_FORMAT},
    {"S", "s", HUDDLE_PIX_FORMAT}, {"%", "%", ANY_DIALECT},
};

// Copies one conversion, whose % is behind `format`, and returns what follows the part it read.
static const char *translate_conversion(int dialect, const char *format, char **out)
{
    // printf has a %t of its own, the size of %td. Telemetry's argument is read but not followed.
    if (dialect == HUDDLE_TELEMETRY_FORMAT && format[0] == 't' &&
        !(format[1] && strchr("diouxX", format[1]))) {
        *out = stpcpy(*out, ".0s");
        return format + 1;
    }
    size_t length = strspn(format, "-+ #'.*0123456789");
    *out = mempcpy(*out, format, length);
    format += length;
    for (size_t i = 0; i < sizeof rewrites / sizeof *rewrites; i++) {
        const struct rewrite *rewrite = &rewrites[i];
        length = strlen(rewrite->from);
        if ((rewrite->dialect == ANY_DIALECT || rewrite->dialect == dialect) &&
            !strncmp(format, rewrite->from, length)) {
            *out = stpcpy(*out, rewrite->to);
            return format + length;
        }
    }
    return format;
}

struct huddle_text huddle_foreign_vformat(int dialect, const char *format, va_list arguments)
{
    char translated[2 * MOST_FORMAT + 1], *end = translated; // %t doubles, and nothing grows more
    struct huddle_text out;
    format = format ? format : "";
    if (strnlen(format, MOST_FORMAT + 1) > MOST_FORMAT)
        return huddle_format("%s", format);
    while (*format) {
        *end = *format++;
        if (*end++ == '%')
            format = translate_conversion(dialect, format, &end);
    }
    *end = '\0';
    int before = errno;
    if (vsnprintf(out.text, sizeof out.text, translated, arguments) < 0)
        snprintf(out.text, sizeof out.text, "%.*s", ZONES_MOST_TEXT, translated);
    errno = before;
    return out;
}

struct huddle_text huddle_foreign_format(int dialect, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct huddle_text out = huddle_foreign_vformat(dialect, format, arguments);
    va_end(arguments);
    return out;
}

static uint32_t unit_at(const void *wide, size_t unit, size_t index)
{
    return unit == sizeof(uint16_t) ? ((const uint16_t *)wide)[index]
                                    : ((const uint32_t *)wide)[index];
}

// The C library would do this by the locale, which is seldom set.
struct huddle_text huddle_to_utf8(const void *wide, size_t unit)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    struct huddle_text out;
    size_t length = 0;
    for (size_t i = 0; wide && unit_at(wide, unit, i); i++) {
        uint32_t code = unit_at(wide, unit, i);
        if (code >> 10 == 0xd800 >> 10 && unit_at(wide, unit, i + 1) >> 10 == 0xdc00 >> 10)
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(wide, unit, ++i) & 0x3ff));
        else if (code >> 11 == 0xd800 >> 11 || code > 0x10ffff)
            code = 0xfffd;
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        if (length + more + 1 >= sizeof out.text)
            break;
        out.text[length++] = (char)(leads[more] | code >> 6 * more);
        while (more--)
            out.text[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    out.text[length] = '\0';
    return out;
}
