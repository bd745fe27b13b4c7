#include "view/index/word_filter.h"

#include "base/array.h"

#include <string.h>
#include <wctype.h>

enum {
    REPLACEMENT = 0xfffd // what the page shows for a byte that is not UTF-8
};

static void capitalise(locale_t locale, const char *text, wchar_t **out)
{
    locale_t before = uselocale(locale);
    ARRAY_CLEAR(*out);
    for (const char *end = strchr(text, '\0'); text < end;) {
        wchar_t letter = (unsigned char)*text;
        size_t left = (size_t)(end - text);
        size_t length = letter < 0x80 ? 1 : mbrtowc(&letter, text, left, &(mbstate_t){0});
        arrput(*out, length > left ? REPLACEMENT : (wchar_t)towupper((wint_t)letter));
        text += length > left ? 1 : length;
    }
    arrput(*out, L'\0');
    uselocale(before);
}

struct word_filter word_filter_of(const char *words)
{
    struct word_filter filter = {newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    capitalise(filter.locale, words, &filter.words);
    EACH (letter, filter.words)
        if (*letter == L' ')
            *letter = L'\0';
    return filter;
}

bool word_filter_matches(struct word_filter *filter, const char *text)
{
    capitalise(filter->locale, text, &filter->text);
    for (size_t at = 0; at < arrlenu(filter->words); at += wcslen(filter->words + at) + 1)
        if (!wcsstr(filter->text, filter->words + at))
            return false;
    return true;
}

void word_filter_cleanup(struct word_filter *filter)
{
    if (filter->locale)
        freelocale(filter->locale);
    arrfree(filter->words);
    arrfree(filter->text);
}
