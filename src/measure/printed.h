// printed.h: a number that a program prints, as the measure of its run.
#pragma once

#include "base/error.h"

#include <regex.h>
#include <stdint.h>

enum printed_kind {
    PRINTED_NOTHING,
    PRINTED_PATTERN,
    PRINTED_BENCHMARK, // Google Benchmark's JSON
};

// A zeroed struct reads nothing.
struct printed_rule {
    enum printed_kind kind;
    const char *text; // the pattern, or a glob of benchmark names
    regex_t regex;
};

// From "time", "pattern:REGEX", "benchmark" or "benchmark:GLOB", which must outlive the rule.
MUST_USE struct error *printed_rule_parse(const char *text, struct printed_rule *out);
void printed_rule_cleanup(struct printed_rule *rule);

// Both streams are arrays with a NUL after their bytes. The number is above zero.
MUST_USE struct error *printed_read(const struct printed_rule *rule, const uint8_t *output,
                                    const uint8_t *errors, double *out);
// A hash of the output without the lines that the pattern matches, since those vary.
uint64_t printed_hash_rest(const struct printed_rule *rule, const uint8_t *output);
