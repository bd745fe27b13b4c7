#include "import/formats/fields.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return (char *)text;
}

char *trim_blanks(char *text)
{
    text = skip_blanks(text);
    for (char *end = text + strlen(text); end > text && is_blank(end[-1]);)
        *--end = '\0';
    return text;
}

char *take_word(char **rest)
{
    char *word = skip_blanks(*rest), *end = word;
    while (*end && !is_blank(*end))
        end++;
    *rest = skip_blanks(end);
    *end = '\0';
    return word;
}

// How much of the text looks like a bracket and is none, as in `operator<<` and `->`.
static size_t false_bracket_at(const char *text)
{
    const char *sign = *text == 'o' ? text_after(text, "operator") : NULL;
    if (sign)
        return (size_t)(sign - text) + strspn(sign, "<>=-");
    return text[0] == '-' && text[1] == '>' ? 2 : 0;
}

char *find_outside_brackets(const char *text, char mark)
{
    ptrdiff_t depth = 0;
    for (const char *at = text; *at;) {
        if (*at == mark && depth <= 0)
            return (char *)at;
        depth +=
            (*at == '(' || *at == '<' || *at == '[') - (*at == ')' || *at == '>' || *at == ']');
        size_t skipped = false_bracket_at(at);
        at += skipped ? skipped : 1;
    }
    return depth > 0 ? strchr(text, mark) : NULL;
}

bool parse_number(const char *text, unsigned base, uint64_t *out)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, (int)base);
    if (!isxdigit((unsigned char)*text) || *end || errno || strpbrk(text, "xX"))
        return false;
    *out = value;
    return true;
}

// The length of a mark between thousands, if three digits follow it.
static size_t group_mark_at(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *digits = text_after(text, marks[i]);
        if (digits && strspn(digits, "0123456789") == 3)
            return strlen(marks[i]);
    }
    return 0;
}

bool parse_count(const char *text, uint64_t *out)
{
    if (parse_number(text, 10, out))
        return true;
    char plain[64], *end = plain;
    text += *text == '+';
    if (!isdigit((unsigned char)*text) || strlen(text) >= sizeof plain || strpbrk(text, "xX"))
        return false;
    bool has_groups = *text != '0' && strspn(text, "0123456789") <= 3 && !strpbrk(text, "eE");
    for (; *text; text++) {
        text += has_groups ? group_mark_at(text) : 0;
        *end++ = (char)(*text == ',' ? '.' : *text);
    }
    *end = '\0';
    double value = strtod(plain, &end);
    if (*end || !(value < 0x1p63))
        return false;
    *out = (uint64_t)(value + 0.5);
    return true;
}
