// word_filter.h: which texts have every word of a filter, in any case.
//
// A standalone page asks matcherFor() in web/core/search.js instead, and the two have to agree.
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <wchar.h>

struct word_filter {
    locale_t locale;
    wchar_t *words; // array, in capitals; each ends with a zero
    wchar_t *text;  // array: room for the one that is tested
};

struct word_filter word_filter_of(const char *words); // with spaces between them
bool word_filter_matches(struct word_filter *filter, const char *text);
void word_filter_cleanup(struct word_filter *filter);
