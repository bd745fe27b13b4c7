#include "cli/timing.h"

#include "base/array.h"
#include "base/terminal.h"
#include "measure/machine.h"
#include "view/results.h"

#include <math.h>
#include <sys/random.h>

struct timing_options timing_defaults(void)
{
    uint32_t seed;
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        seed = (uint32_t)getpid();
    return (struct timing_options){.margin_percent = 1, .seed = seed};
}

struct error *timing_options_finish(struct timing_options *options)
{
    options->run.ready = line_pattern_of(options->ready);
    if (options->metric)
        TRY(printed_rule_parse(options->metric, &options->run.printed));
    bool is_printed = options->run.printed.kind != PRINTED_NOTHING;
    if (options->higher_is_better && !is_printed)
        return error_usage("--higher-is-better goes with a --metric that the program prints");
    if (is_printed && (options->ready || options->run.selection.until))
        return error_usage("a printed --metric is read from a whole run: drop --ready and --until");
    return options_check_symbols(options->run.selection.symbols);
}

void timing_options_cleanup(struct timing_options *options)
{
    selection_cleanup(&options->run.selection);
    line_pattern_cleanup(&options->run.ready);
    printed_rule_cleanup(&options->run.printed);
}

struct experiment_rules timing_rules(const struct timing_options *options, size_t verdict_count)
{
    return (struct experiment_rules){
        .alpha = ALPHA / (double)verdict_count,
        .margin = options->margin_percent / 100,
        .seed = options->seed,
        .finish_least_pairs = options->budget == 0,
        .higher_is_better = options->higher_is_better,
    };
}

enum metric deciding_metric(const struct run_rules *rules)
{
    return rules->printed.kind == PRINTED_NOTHING ? METRIC_WALL_TIME : METRIC_PRINTED;
}

struct short_text metric_text(enum metric metric, double value)
{
    if (metrics[metric].unit == UNIT_UNKNOWN) {
        struct short_text number;
        snprintf(number.text, sizeof number.text, "%.5g", value);
        return number;
    }
    if (metrics[metric].unit == UNIT_SECONDS)
        return text_seconds(value);
    return metrics[metric].unit == UNIT_BYTES ? text_bytes(value)
                                              : text_count((uint64_t)llround(value));
}

void table_estimate(struct table *table, const struct estimate *estimate)
{
    if (isnan(estimate->ratio))
        table_empty(table);
    else
        table_text(table, "%.3f", estimate->ratio);
    if (isfinite(estimate->high))
        table_text(table, "%.3f to %.3f", estimate->low, estimate->high);
    else
        table_empty(table);
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void json_add_estimate(json_t *object, struct estimate estimate)
{
    json_object_set_new(object, "ratio", json_finite(estimate.ratio));
    json_object_set_new(object, "low", json_finite(estimate.low));
    json_object_set_new(object, "high", json_finite(estimate.high));
}

json_t *json_runs(const double *values)
{
    json_t *runs = json_array();
    EACH (value, values)
        json_array_append_new(runs, json_finite(*value));
    return runs;
}

struct error *save_results(json_t *results, const char *title, const char *html)
{
    json_auto_t *owned = results;
    if (!html)
        return NULL;
    TRY(results_save_page(owned, title, html));
    say("wrote %s", html);
    return NULL;
}

json_t *json_machine(void)
{
    struct machine machine = machine_describe();
    return json_pack("{s:o, s:i, s:o, s:o}", "cpu", json_text(machine.cpu), "cpus",
                     machine.cpu_count, "kernel", json_text(machine.kernel), "readahead_kib",
                     machine.readahead_kib < 0 ? json_null() : json_integer(machine.readahead_kib));
}

void print_line(enum format format, const char *text_format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(text_format);
    if (format == FORMAT_MARKDOWN) {
        markdown_print_text(text, stdout);
        puts("\n");
    } else {
        terminal_put(stdout, text);
        putchar('\n');
    }
}

char *machine_text(bool with_readahead)
{
    struct machine machine = machine_describe();
    char *text = text_format("%s, %d CPU%s, %s", machine.cpu, machine.cpu_count,
                             plural((uint64_t)machine.cpu_count), machine.kernel);
    if (with_readahead && machine.readahead_kib >= 0)
        text_append(&text, ", %d KiB readahead", machine.readahead_kib);
    return text;
}

void comparison_say_caveats(const struct comparison *comparison)
{
    if (comparison->stayed_warm) {
        AUTO_FREE char *files = text_list(comparison->stayed_warm, 8);
        say("these stayed warm, wholly or in part, as other processes use them: %s", files);
    }
    if (comparison->noise)
        warn("the machine is noisy: %s", comparison->noise);
}
