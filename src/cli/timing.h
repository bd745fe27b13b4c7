// timing.h: what the commands that measure share: their options, and how they show a measurement.
#pragma once

#include "analyze/table.h"
#include "base/text.h"
#include "cli/options.h"
#include "measure/comparison.h"

#define ALPHA 0.05 // for all of one command's verdicts together

struct timing_options {
    struct run_rules run;
    const char *ready, *metric;
    bool higher_is_better;
    double budget; // 0 for the default
    double margin_percent;
    uint64_t seed;
};

// clang-format off
#define TIMING_OPTIONS(options) \
    {"until", "FUNCTION", "end each run when it is first called, within 60 s or --timeout", \
     .text = &(options).run.selection.until}, \
    {"ready", "PATTERN", "or at a line of output (a regular expression)", \
     .text = &(options).ready}, \
    RUNNING_OPTIONS(options), \
    {"module", "NAME", "include this system library (a glob; repeatable)", \
     .list = &(options).run.selection.modules}, \
    OPTION_SYMBOLS(&(options).run.selection.symbols)
#define RUNNING_OPTIONS(options) \
    {"prepare", "CMD", "run this before each run, untimed", .text = &(options).run.prepare}, \
    {"timeout", "SECONDS", "fail a longer run", \
     .seconds = &(options).run.timeout}, \
    {"allow-failure", NULL, "accept an exit status other than 0", \
     .flag = &(options).run.allow_failure}, \
    {"margin", "PERCENT", "differences within this are equivalent (default 1)", \
     .percent = &(options).margin_percent}, \
    {"seed", "N", "for the order of the runs (default: random)", .integer = &(options).seed}
#define OPTION_HTML(path) \
    {"html", "FILE", "also write a page that shows every run", .text = (path)}
#define METRIC_OPTIONS(options) \
    {"metric", "M", "time (default), pattern:REGEX or benchmark[:NAME]", \
     .text = &(options).metric}, \
    {"higher-is-better", NULL, "the printed number is a rate or a score", \
     .flag = &(options).higher_is_better}
// clang-format on

struct timing_options timing_defaults(void);
// Call after parsing.
MUST_USE struct error *timing_options_finish(struct timing_options *options);
void timing_options_cleanup(struct timing_options *options);

// Rules for one of `verdict_count` verdicts, with no deadline or deciding metric yet.
struct experiment_rules timing_rules(const struct timing_options *options, size_t verdict_count);

// What the verdicts are about: the time, or the printed number.
enum metric deciding_metric(const struct run_rules *rules);

struct short_text metric_text(enum metric metric, double value);
// Adds the cells "0.41" and "0.39 to 0.43".
void table_estimate(struct table *table, const struct estimate *estimate);
json_t *json_finite(double value); // or null
// Adds `ratio`, `low` and `high`.
void json_add_estimate(json_t *object, struct estimate estimate);
json_t *json_runs(const double *values); // of an array
json_t *json_machine(void);
// Writes the page that --html asks for, if it does, and releases `results`.
MUST_USE struct error *save_results(json_t *results, const char *title, const char *html);
// A line of text, or a paragraph of Markdown.
PRINTF_LIKE(2) void print_line(enum format format, const char *text_format, ...);
// "AMD EPYC, 2 CPUs, Linux 6.1". The caller frees it.
char *machine_text(bool with_readahead);
// Warns of noise, and names the files that stayed warm.
void comparison_say_caveats(const struct comparison *comparison);
