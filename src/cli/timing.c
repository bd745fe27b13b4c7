#include "cli/timing.h"

#include "base/array.h"
#include "base/terminal.h"
#include "measure/machine.h"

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
    return options_check_symbols(options->run.selection.symbols);
}

void timing_options_cleanup(struct timing_options *options)
{
    selection_cleanup(&options->run.selection);
    line_pattern_cleanup(&options->run.ready);
}

struct experiment_rules timing_rules(const struct timing_options *options, size_t verdict_count)
{
    return (struct experiment_rules){
        .alpha = ALPHA / (double)verdict_count,
        .margin = options->margin_percent / 100,
        .seed = options->seed,
        .finish_least_pairs = options->budget == 0,
    };
}

struct short_text metric_text(enum metric metric, double value)
{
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
