// printed.h: a number that a program prints, as the measure of its run.
#pragma once

#include "base/error.h"
#include "measure/behaviour/content.h"
#include "measure/behaviour/reading.h"

#include <regex.h>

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

// From "pattern:REGEX", "benchmark" or "benchmark:GLOB", which must outlive the rule.
MUST_USE struct error *printed_rule_parse(const char *text, struct printed_rule *out);

struct printed_number {
    struct reading reading; // above zero
    uint64_t benchmarks;    // a hash of the names of those that it is the mean of
};

MUST_USE struct error *printed_read(const struct printed_rule *rule, const struct content *output,
                                    const struct content *errors, struct printed_number *out);
// A number in the unit of an earlier one. Fails unless they measure the same thing.
MUST_USE struct error *printed_convert(const struct printed_number *number,
                                       const struct printed_number *first, double *out);
