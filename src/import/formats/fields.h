// fields.h: takes a line of text apart, in place.
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

char *skip_blanks(const char *text);
char *trim_blanks(char *text);
// Ends the next word with a NUL, and moves `rest` past it. Gives "" at the end of the line.
char *take_word(char **rest);

// The first `mark` that is in none of the brackets of a demangled name, or NULL. If the brackets
// never close, they count for nothing.
char *find_outside_brackets(const char *text, char mark);

// Whether all of `text` is a number in that base, with no sign or prefix, that fits.
bool parse_number(const char *text, unsigned base, uint64_t *out);
// The same for a count as a spreadsheet may save it: 1,234 or 1 234 or 1234.0 or 1.234E+03.
bool parse_count(const char *text, uint64_t *out);
