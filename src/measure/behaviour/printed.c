#include "measure/behaviour/printed.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/text.h"

#include <fnmatch.h>
#include <jansson.h>
#include <math.h>
#include <xxhash.h>

struct error *printed_rule_parse(const char *text, struct printed_rule *out)
{
    const char *pattern = text_after(text, "pattern:"), *glob = text_after(text, "benchmark:");
    if (glob || text_equal(text, "benchmark")) {
        *out = (struct printed_rule){PRINTED_BENCHMARK, glob ? glob : "*"};
        return NULL;
    }
    if (!pattern || !*pattern)
        return error_usage("--metric takes time, rss, pattern:REGEX or benchmark[:NAME], not '%s'",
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

// The unit is read from the line, as a group usually holds the digits alone.
static bool number_in_line(const struct printed_rule *rule, char *line, struct reading *out)
{
    regmatch_t found[2];
    if (regexec(&rule->regex, line, COUNT_OF(found), found, 0) != 0)
        return false;
    bool has_group = found[1].rm_so >= 0;
    const char *start = reading_find(line + found[has_group].rm_so);
    char *group_end = has_group ? line + found[1].rm_eo : strchr(line, '\0');
    if (!start || start >= group_end)
        return false;
    // A group that ends inside a number, as ([0-9]+) does in "2.5", means only its part of it.
    if (reading_find(group_end) == group_end)
        *group_end = '\0';
    return reading_scan(start, out) != start;
}

// A line of progress ends in a carriage return.
static bool last_number(const struct printed_rule *rule, const struct content *stream,
                        struct reading *out)
{
    const char *text = content_text(stream);
    for (size_t end = arrlenu(stream->head), start; end > 0; end = start - (start > 0)) {
        for (start = end; start > 0 && !strchr("\r\n", text[start - 1]);)
            start--;
        AUTO_FREE char *line = must_strndup(text + start, end - start);
        if (number_in_line(rule, line, out))
            return true;
    }
    return false;
}

static struct error *read_pattern(const struct printed_rule *rule, const struct content *output,
                                  const struct content *errors, struct reading *out)
{
    if (last_number(rule, output, out) || last_number(rule, errors, out))
        return NULL;
    return error_hint(error_new("no line of its output has a number at `%s`", rule->text),
                      "put the number in a group, as in 'pattern:([0-9.]+) ms'");
}

// Google Benchmark writes these words bare for a counter, which JSON does not allow.
static uint8_t *without_non_numbers(const char *text)
{
    uint8_t *json = NULL;
    for (bool in_string = false; *text;) {
        const char *word = text + (*text == '-');
        const char *end = text_after(word, "NaN") ?: text_after(word, "Infinity");
        if (end && !in_string) {
            write_bytes(&json, "null", strlen("null"));
            text = end;
            continue;
        }
        size_t length = *text == '\\' && text[1] ? 2 : 1;
        in_string = *text != '\n' && in_string != (*text == '"');
        write_bytes(&json, text, length);
        text += length;
    }
    arrput(json, '\0');
    return json;
}

static json_t *find_benchmarks(const char *output)
{
    AUTO_ARRAY uint8_t *text = without_non_numbers(output);
    for (const char *at = (char *)text; (at = strchr(at, '{'));
         at++) { // other things may come first
        json_auto_t *root = json_loads(at, JSON_DISABLE_EOF_CHECK, NULL);
        if (json_object_get(root, "benchmarks"))
            return json_incref(json_object_get(root, "benchmarks"));
    }
    return NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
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

// Over the benchmarks that are this kind of aggregate; "" for plain runs. NAN if there are none.
static struct error *geometric_mean(const json_t *benchmarks, const char *glob,
                                    const char *aggregate, struct printed_number *out)
{
    AUTO_MAP struct name_map *names = NULL;
    double logs = 0, count = 0;
    *out = (struct printed_number){{NAN, 1e-9, "ns", "s"}};
    for (size_t i = 0; i < json_array_size(benchmarks); i++) {
        const json_t *one = json_array_get(benchmarks, i);
        const char *name = text_at(one, *aggregate ? "run_name" : "name");
        if (fnmatch(glob, name, 0) != 0 || !text_equal(text_at(one, "aggregate_name"), aggregate) ||
            json_is_true(json_object_get(one, "skipped")))
            continue;
        if (json_is_true(json_object_get(one, "error_occurred")))
            return error_hint(
                error_new("its benchmark %s failed: %s", name, text_at(one, "error_message")),
                "mend it, or choose others with --metric benchmark:NAME");
        if (name_map_add(&names, name))
            out->benchmarks += XXH3_64bits(name, strlen(name));
        logs += log(nanoseconds_of(one));
        out->reading.value = exp(logs / ++count);
    }
    return NULL;
}

static struct error *read_benchmarks(const char *glob, const char *output,
                                     struct printed_number *out)
{
    json_auto_t *benchmarks = find_benchmarks(output);
    if (!benchmarks)
        return error_hint(error_new("it printed no Google Benchmark JSON"),
                          "add --benchmark_format=json to the command");
    TRY(geometric_mean(benchmarks, glob, "", out));
    if (isnan(out->reading.value))
        TRY(geometric_mean(benchmarks, glob, "median", out));
    if (isnan(out->reading.value))
        return error_hint(error_new("none of the benchmarks that it ran is named %s", glob),
                          "see their names with --benchmark_list_tests");
    return NULL;
}

struct error *printed_read(const struct printed_rule *rule, const struct content *output,
                           const struct content *errors, struct printed_number *out)
{
    if (!content_is_whole(output) || !content_is_whole(errors))
        return error_hint(error_new("its %s of output are too much to search",
                                    text_bytes((double)(output->size + errors->size)).text),
                          "have the command print less, or pipe it through tail");
    *out = (struct printed_number){0};
    TRY(rule->kind == PRINTED_PATTERN ? read_pattern(rule, output, errors, &out->reading)
                                      : read_benchmarks(rule->text, content_text(output), out));
    if (out->reading.value > 0 && isfinite(out->reading.value))
        return NULL;
    return error_hint(error_new("it printed %g, of which there is no ratio", out->reading.value),
                      "choose a number that is above zero, or give the program more work");
}

struct error *printed_convert(const struct printed_number *number,
                              const struct printed_number *first, double *out)
{
    const struct reading *now = &number->reading, *then = &first->reading;
    if (number->benchmarks != first->benchmarks)
        return error_hint(error_new("it ran or skipped other benchmarks than the first run did"),
                          "choose those that all sides run, with --metric benchmark:NAME");
    if (!text_equal(now->dimension, then->dimension))
        return error_hint(
            error_new("it printed %g%s%s, which has no ratio to the %g%s%s of the first run",
                      now->value, *now->unit ? " " : "", now->unit, then->value,
                      *then->unit ? " " : "", then->unit),
            "choose a number that always has the same kind of unit");
    *out = now->value * (now->scale / then->scale);
    return NULL;
}
