#include "measure/printed.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <jansson.h>
#include <math.h>
#include <xxhash.h>

struct error *printed_rule_parse(const char *text, struct printed_rule *out)
{
    const char *pattern = text_after(text, "pattern:"), *glob = text_after(text, "benchmark:");
    if (text_equal(text, "time"))
        return NULL;
    if (glob || text_equal(text, "benchmark")) {
        *out = (struct printed_rule){PRINTED_BENCHMARK, glob ? glob : "*"};
        return NULL;
    }
    if (!pattern || !*pattern)
        return error_usage("--metric takes time, pattern:REGEX or benchmark[:NAME], not '%s'",
                           text);
    int failure = regcomp(&out->regex, pattern, REG_EXTENDED);
    if (failure) {
        char cause[128];
        regerror(failure, &out->regex, cause, sizeof cause);
        return error_usage("--metric: `%s` is not a regular expression: %s", pattern, cause);
    }
    out->kind = PRINTED_PATTERN;
    out->text = pattern;
    return NULL;
}

void printed_rule_cleanup(struct printed_rule *rule)
{
    if (rule->kind == PRINTED_PATTERN)
        regfree(&rule->regex);
}

// With its ending, which for a line of progress is a carriage return.
static size_t line_size(const uint8_t *stream, size_t start)
{
    size_t end = start;
    while (end + 1 < arrlenu(stream) && stream[end] != '\n' && stream[end] != '\r')
        end++;
    return end + 1 - start;
}

// "1,234.5" is one number, but "1,23" is two.
static double first_number(const char *text)
{
    char digits[64];
    size_t count = 0;
    const char *start = text + strcspn(text, "0123456789");
    start -= start > text && start[-1] == '.';
    start -=
        start > text && start[-1] == '-' && (start - 1 == text || !isalnum((uint8_t)start[-2]));
    for (const char *at = start; *at && count + 1 < sizeof digits; at++)
        if (*at != ',' || strspn(at + 1, "0123456789") != 3)
            digits[count++] = *at;
    digits[count] = '\0';
    return count ? strtod(digits, NULL) : NAN;
}

static double number_in_line(const struct printed_rule *rule, const uint8_t *start, size_t size)
{
    AUTO_FREE char *line = must_strndup((const char *)start, size);
    line[strcspn(line, "\r\n")] = '\0';
    regmatch_t found[2];
    if (regexec(&rule->regex, line, COUNT_OF(found), found, 0) != 0)
        return NAN;
    if (found[1].rm_so < 0)
        return first_number(line + found[0].rm_so);
    line[found[1].rm_eo] = '\0';
    return first_number(line + found[1].rm_so);
}

static double last_number(const struct printed_rule *rule, const uint8_t *stream)
{
    double last = NAN;
    for (size_t at = 0, size; at < arrlenu(stream); at += size) {
        size = line_size(stream, at);
        double number = number_in_line(rule, stream + at, size);
        last = isnan(number) ? last : number;
    }
    return last;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double nanoseconds_of(const json_t *benchmark)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double time = json_number_value(json_object_get(benchmark, "real_time"));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(text_at(benchmark, "time_unit"), units[i]))
            return time * pow(1000, (double)i);
    return time;
}

// Over the benchmarks that are this kind of aggregate; "" for plain runs.
static double geometric_mean(const json_t *benchmarks, const char *glob, const char *aggregate)
{
    double logs = 0, count = 0;
    size_t index;
    const json_t *one;
    json_array_foreach(benchmarks, index, one)
    {
        const char *name = text_at(one, *aggregate ? "run_name" : "name");
        if (fnmatch(glob, name, 0) == 0 && text_equal(text_at(one, "aggregate_name"), aggregate)) {
            logs += log(nanoseconds_of(one));
            count++;
        }
    }
    return count > 0 ? exp(logs / count) : NAN;
}

static struct error *read_benchmarks(const char *glob, const char *output, double *out)
{
    json_auto_t *root = NULL;
    const json_t *benchmarks = NULL;
    for (const char *at = output; !benchmarks && (at = strchr(at, '{')); at++) {
        json_decref(root); // the program may print other things first
        root = json_loads(at, JSON_DISABLE_EOF_CHECK, NULL);
        benchmarks = json_object_get(root, "benchmarks");
    }
    if (!benchmarks)
        return error_hint(error_new("it printed no Google Benchmark JSON"),
                          "add --benchmark_format=json to the command");
    *out = geometric_mean(benchmarks, glob, "");
    if (isnan(*out))
        *out = geometric_mean(benchmarks, glob, "median");
    if (isnan(*out))
        return error_hint(error_new("none of its benchmarks is named %s", glob),
                          "see their names with --benchmark_list_tests");
    return NULL;
}

static struct error *read_pattern(const struct printed_rule *rule, const uint8_t *output,
                                  const uint8_t *errors, double *out)
{
    *out = last_number(rule, output);
    if (isnan(*out))
        *out = last_number(rule, errors);
    if (isnan(*out))
        return error_hint(error_new("no line of its output has a number at `%s`", rule->text),
                          "put the number in a group, as in 'pattern:([0-9.]+) ms'");
    return NULL;
}

struct error *printed_read(const struct printed_rule *rule, const uint8_t *output,
                           const uint8_t *errors, double *out)
{
    TRY(rule->kind == PRINTED_PATTERN ? read_pattern(rule, output, errors, out)
                                      : read_benchmarks(rule->text, (const char *)output, out));
    if (*out > 0 && isfinite(*out))
        return NULL;
    return error_hint(error_new("it printed %g, of which there is no ratio", *out),
                      "choose a number that is above zero, or give the program more work");
}

uint64_t printed_hash_rest(const struct printed_rule *rule, const uint8_t *output)
{
    uint64_t hash = 0;
    for (size_t at = 0, size; at < arrlenu(output); at += size) {
        size = line_size(output, at);
        if (rule->kind != PRINTED_PATTERN || isnan(number_in_line(rule, output + at, size)))
            hash = XXH3_64bits_withSeed(output + at, size, hash);
    }
    return hash;
}
