// words.h: a program's output as lines of words, for comparing one run's with another's.
//
// A word is a run of letters and digits, or one other character. Blanks only separate words, as
// their number follows the width of a figure. A number is one word with its sign, its separators
// and its unit: "-1,024.5", "12:00:59", "900 ms".
#pragma once

#include "measure/behaviour/content.h"

#include <regex.h>

struct span {
    const char *text;
    size_t length;
};
bool span_equal(struct span a, struct span b);
bool span_is_number(struct span word);

struct output_line {
    struct span span; // without its newline
    size_t number;    // from 1
    uint64_t shape;   // a hash of its words, in which all those that have digits are alike
};

// An array, which borrows from the content. It leaves out the lines that match one of an array of
// patterns, and with `only_ended` a last line that has no newline.
struct output_line *output_lines(const struct content *content, const regex_t *const *ignored,
                                 bool only_ended);
// Empties the array `*words`, and fills it with those of the line.
void line_words(struct span line, struct span **words);
