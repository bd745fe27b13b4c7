#include "measure/behaviour/reading.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static const struct {
    const char *names; // between blanks; the longer ones also in the plural, and in any case
    double seconds;
} time_units[] = {
    {" ps psec picosecond ", 1e-12},
    {" ns nsec nanosecond nano ", 1e-9},
    {" us µs μs usec µsec microsecond micro ", 1e-6},
    {" ms msec millisecond milli ", 1e-3},
    {" s sec second ", 1},
    {" m min minute ", 60},
    {" h hr hour ", 3600},
};

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || (unsigned char)text[length] >= 0x80)
        length++;
    return length;
}

// 0 if the word is no unit of time. Capitals matter in short ones: M is a million.
static double seconds_in(const char *word, size_t length)
{
    char key[20];
    size_t stem = length - (length > 3 && tolower((unsigned char)word[length - 1]) == 's');
    if (stem + sizeof "  " > sizeof key)
        return 0;
    snprintf(key, sizeof key, " %.*s ", (int)stem, word);
    for (size_t i = 0; i < COUNT_OF(time_units); i++)
        if ((length > 2 ? strcasestr : strstr)(time_units[i].names, key))
            return time_units[i].seconds;
    return 0;
}

// Takes k, Mi and the like off the front of a word, and returns what it stands for.
static double take_prefix(const char **word, size_t *length)
{
    static const char prefixes[] = "KMGT";
    const char *found = *length ? strchr(prefixes, **word == 'k' ? 'K' : **word) : NULL;
    if (!found)
        return 1;
    bool is_binary = *length > 1 && (*word)[1] == 'i' && (*length == 2 || (*word)[2] == 'B');
    *word += 1 + is_binary;
    *length -= 1 + is_binary;
    return pow(is_binary ? 1024 : 1000, (double)(found - prefixes + 1));
}

static bool word_is_any(const char *word, size_t length, const char *const *names)
{
    for (; *names; names++)
        if (strlen(*names) == length && !strncasecmp(word, *names, length))
            return true;
    return false;
}
#define WORD_IS_ANY(word, length, ...) \
    word_is_any(word, length, (const char *const[]){__VA_ARGS__, NULL})

// Returns the end of a unit that is no time, or `text` if there is none.
static const char *scan_amount(const char *text, struct reading *out)
{
    size_t length = word_length(text), stem_length = length;
    const char *stem = text, *end = text + length;
    double scale = take_prefix(&stem, &stem_length);
    if (WORD_IS_ANY(stem, stem_length, "B", "byte", "bytes"))
        strcpy(out->dimension, "B");
    else if (WORD_IS_ANY(stem, stem_length, "Hz", "fps", "bps", "qps", "rps", "tps", "iops"))
        strcpy(out->dimension, "/s");
    else if (!WORD_IS_ANY(stem, stem_length, "", "ops", "op", "it", "req", "flops", "items") ||
             scale == 1)
        return text;
    out->scale = scale;
    return end;
}

// "/s", " items/ms" or " ops per second". Returns its end, or `text` if it is not there.
static const char *scan_rate(const char *text, struct reading *out)
{
    const char *noun = text + strspn(text, " "), *after = noun + word_length(noun);
    const char *time = text_after(after, "/") ?: text_after(after, " per ") ?: "";
    double seconds = seconds_in(time, word_length(time));
    if (!seconds || strchr(out->dimension, '/'))
        return text;
    out->scale /= seconds;
    strcpy(out->dimension + strlen(out->dimension), "/s");
    return time + word_length(time);
}

// "1,234.5" is one number and "1,23" or "1234,567" two, but "1,23 s" has a decimal comma.
static const char *scan_number(const char *text, double *out)
{
    char digits[64];
    size_t count = 0;
    const char *at = text;
    if (*at == '-')
        digits[count++] = *at++;
    for (; count + 2 < sizeof digits && (is_digit(*at) || *at == ','); at++) {
        size_t following = strspn(at + 1, DIGITS);
        const char *unit = at + 1 + following + strspn(at + 1 + following, " ");
        if (*at != ',')
            digits[count++] = *at;
        else if (following && following != 3 && seconds_in(unit, word_length(unit)))
            digits[count++] = '.';
        else if (following != 3 || strspn(text + (*text == '-'), DIGITS) > 3)
            break;
    }
    size_t rest = strnlen(at, sizeof digits - count - 1);
    memcpy(digits + count, at, rest);
    digits[count + rest] = '\0';
    digits[strcspn(digits, "xX")] = '\0'; // or strtod would read on in hexadecimal
    char *end;
    *out = strtod(digits, &end);
    return end == digits ? text : at + (end - digits) - count;
}

// "1:02.5" and "1:00:02.5".
static const char *scan_clock(const char *end, struct reading *out)
{
    if (out->value >= 1000)
        return end;
    while (*end == ':' && strspn(end + 1, DIGITS) == 2) {
        double part;
        end = scan_number(end + 1, &part);
        *out = (struct reading){out->value * 60 + part, 1, "s", "s"};
    }
    return end;
}

// "2.5 s", and "1m2.5s" or "1 min 2 s", which count in their last unit.
static const char *scan_time(const char *end, struct reading *out)
{
    const char *unit = end + strspn(end, " \t");
    size_t length = word_length(unit);
    double seconds = seconds_in(unit, length);
    if (!seconds)
        return end;
    *out = (struct reading){out->value, seconds, .dimension = "s"};
    snprintf(out->unit, sizeof out->unit, "%.*s", (int)length, unit);
    end = unit + length;

    struct reading next = {.scale = 1};
    const char *more = end + (*end == ' ');
    if (seconds < 60 || !is_digit(*more))
        return end;
    more = scan_time(scan_number(more, &next.value), &next);
    if (!reading_is_time(&next) || next.scale >= seconds)
        return end;
    next.value += out->value * seconds / next.scale;
    *out = next;
    return more;
}

const char *reading_scan(const char *text, struct reading *out)
{
    *out = (struct reading){.scale = 1};
    const char *end = scan_number(text, &out->value);
    if (end == text)
        return text;
    end = scan_clock(end, out);
    end = reading_is_time(out) ? end : scan_time(end, out);
    if (reading_is_time(out))
        return end;

    const char *unit = end + strspn(end, " \t"), *unit_end = scan_rate(scan_amount(unit, out), out);
    snprintf(out->unit, sizeof out->unit, "%.*s", (int)(unit_end - unit), unit);
    return unit_end == unit ? end : unit_end;
}

const char *reading_find(const char *text)
{
    const char *start = text + strcspn(text, DIGITS);
    if (!*start)
        return NULL;
    start -= start > text && start[-1] == '.';
    start -= start > text && start[-1] == '-' &&
             (start - 1 == text || !isalnum((unsigned char)start[-2]));
    return start;
}

bool reading_is_time(const struct reading *reading)
{
    return text_equal(reading->dimension, "s");
}
