#include "base/text.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

char *text_format(const char *format, ...)
{
    return FORMAT_ARGUMENTS(format);
}

void text_append(char **text, const char *format, ...)
{
    AUTO_FREE char *tail = FORMAT_ARGUMENTS(format);
    size_t length = *text ? strlen(*text) : 0;
    size_t added = strlen(tail) + 1;
    *text = must_realloc(*text, length + added);
    memcpy(*text + length, tail, added);
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

bool text_is_in(const char *text, const char *const *null_terminated)
{
    for (const char *const *item = null_terminated; *item; item++)
        if (text_equal(text, *item))
            return true;
    return false;
}

char *text_replace(const char *text, const char *old, const char *new)
{
    char *copy = NULL;
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        text_append(&copy, "%.*s%s", (int)(found - text), text, new);
    text_append(&copy, "%s", text);
    return copy;
}

char *text_list(char *const *items, size_t most)
{
    char *list = must_strdup("");
    size_t count = arrlenu(items);
    for (size_t i = 0; i < MIN(count, most); i++)
        text_append(&list, "%s%s", i ? ", " : "", items[i]);
    if (count > most)
        text_append(&list, " and %zu more", count - most);
    return list;
}

// The length of the UTF-8 sequence at `at`, or 0 if it is malformed.
static size_t utf8_sequence(const unsigned char *at)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (at[0] < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~((uint32_t)at[0] << 24)); // leading one bits
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

char *text_valid_utf8(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char *valid = must_calloc(strlen(text) * strlen(replacement) + 1, 1);
    for (char *end = valid; *text;) {
        size_t length = utf8_sequence((const unsigned char *)text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += MAX(length, 1);
    }
    return valid;
}

static struct short_text quantity(double value, int decimals, const char *unit)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, unit);
    return out;
}

static struct short_text three_digits(double value, const char *unit)
{
    return quantity(value, (value < 99.95) + (value < 9.995), unit);
}

struct short_text text_bytes(double bytes)
{
    if (bytes >= 1e9)
        return three_digits(bytes / 1e9, "GB");
    if (bytes >= 1e6)
        return three_digits(bytes / 1e6, "MB");
    if (bytes >= 1e3)
        return three_digits(bytes / 1e3, "kB");
    return quantity(bytes, 0, "B");
}

struct short_text text_seconds(double seconds)
{
    return seconds >= 1 ? three_digits(seconds, "s") : three_digits(seconds * 1e3, "ms");
}

struct short_text text_ns(double ns)
{
    if (ns >= 999.5e3)
        return text_seconds(ns / 1e9);
    if (ns >= 999.5)
        return three_digits(ns / 1e3, "us");
    return quantity(ns, 0, "ns");
}

struct short_text text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text out = {0};
    char *end = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return out;
}
