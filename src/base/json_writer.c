#include "base/json_writer.h"

#include "base/array.h"
#include "base/text.h"

#include <float.h>
#include <stdio.h>

// Most of a trace is numbers, and printf is several times slower.
static void put_digits(uint8_t **out, uint64_t value, int least)
{
    char digits[20], *end = digits + sizeof digits, *start = end;
    for (; value || end - start < least; value /= 10)
        *--start = (char)('0' + value % 10);
    write_bytes(out, start, (size_t)(end - start));
}

void put_integer(uint8_t **out, const char *before, uint64_t value)
{
    put_raw(out, before);
    put_digits(out, value, 1);
}

void put_thousandths(uint8_t **out, const char *before, uint64_t value)
{
    put_integer(out, before, value / 1000);
    put_raw(out, ".");
    put_digits(out, value % 1000, 3);
}

void put_finite(uint8_t **out, const char *before, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.*g", DBL_DECIMAL_DIG, value);
    put_raw(out, before);
    put_raw(out, text);
}

static size_t plain_length(const char *text, bool is_valid_utf8)
{
    const unsigned char *at = (const unsigned char *)text;
    while (*at >= ' ' && *at != '"' && *at != '\\' && (*at < 0x80 || is_valid_utf8))
        at++;
    return (size_t)((const char *)at - text);
}

void put_text(uint8_t **out, const char *before, const char *text)
{
    AUTO_FREE char *valid = text[plain_length(text, false)] ? text_valid_utf8(text) : NULL;
    put_raw(out, before);
    put_raw(out, "\"");
    for (const char *at = valid ? valid : text; *at;) {
        size_t length = plain_length(at, true);
        write_bytes(out, at, length);
        at += length;
        if (*at) {
            char escape[8];
            snprintf(escape, sizeof escape, *at < ' ' ? "\\u%04x" : "\\%c", *at);
            put_raw(out, escape);
            at++;
        }
    }
    put_raw(out, "\"");
}

static int append_json(const char *bytes, size_t size, void *out)
{
    write_bytes(out, bytes, size);
    return 0;
}

void put_json(uint8_t **out, json_t *value)
{
    json_dump_callback(value ? value : json_null(), append_json, out,
                       JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void put_close(uint8_t **out, char bracket)
{
    if (arrlast(*out) == ',')
        (void)arrpop(*out);
    arrput(*out, (uint8_t)bracket);
}
