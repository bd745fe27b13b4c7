// judge_output.h: how `optimize`, `trial` and `compare` show what the judge found.
#pragma once

#include "base/text.h"
#include "cli/judge_options.h"

// A line of text, or a paragraph of Markdown.
PRINTF_LIKE(2) void print_line(enum format format, const char *text_format, ...);
// A blank line, unless it is Markdown, where print_line() has left one.
void print_gap(enum format format);

struct short_text metric_text(const struct judgement *judgement, enum metric metric, double value);
// Adds the cells "0.410" and "0.390 to 0.430".
void table_estimate(struct table *table, const struct estimate *estimate);
// "faster", "smaller", "slower, within luck". The caller frees it.
char *verdict_text(const struct contrast *contrast, enum metric metric);

// "30 cold and 30 warm rounds over 4 layouts on AMD EPYC, 2 CPUs, Linux 6.1."
void print_method(const struct judgement *judgement, enum format format);
// On stderr, for `count` judgements.
void say_caveats(const struct judgement *judgements, size_t count, bool with_noise);

// JSON, or a row for each side with a NULL-terminated list of columns and then the common ones.
void print_for_scripts(json_t *results, enum format format, const char *const *columns);
// Writes the page that --html asks for, if it does.
MUST_USE struct error *save_results(json_t *results, const char *title, const char *html);
