// The Callgrind format, for KCachegrind and callgrind_annotate.
//
// The costs are the samples' weight and their count, and the calls that a function got. A pair that
// was only sampled has its samples for a call count, since the format wants one.
#include "export/exporter.h"

#include "base/text.h"
#include "capture/profile_unit.h"
#include "capture/title.h"

#include <ctype.h>
#include <inttypes.h>

struct writer {
    const struct export_job *job;
    uint8_t **out;
    bool *named_functions, *named_modules;
};

// A name is given once, and goes by its number after that.
static void write_name(struct writer *writer, const char *key, bool *named, size_t index,
                       const char *name)
{
    AUTO_FREE char *text = named[index] ? NULL : export_plain_text(name);
    write_line(writer->out, "%s=(%zu)%s%s", key, index + 1, text ? " " : "", text ? text : "");
    named[index] = true;
}

static void write_function(struct writer *writer, const char *module_key, const char *function_key,
                           uint32_t function)
{
    const struct profile *profile = writer->job->profile;
    uint32_t module = profile->functions[function].module;
    write_name(writer, module_key, writer->named_modules, module, profile->modules[module].path);
    write_name(writer, function_key, writer->named_functions, function,
               writer->job->names[function]);
}

static void write_costs(struct writer *writer, const char *start, struct sampled sampled,
                        uint64_t calls)
{
    AUTO_FREE char *line = must_strdup(start);
    if (export_has(writer->job, MEASURE_WEIGHT))
        text_append(&line, " %" PRIu64, sampled.weight);
    if (export_has(writer->job, MEASURE_SAMPLES))
        text_append(&line, " %" PRIu64, sampled.count);
    if (writer->job->profile->calls)
        text_append(&line, " %" PRIu64, calls);
    write_line(writer->out, "%s", line);
}

// An event's name is one word, so a unit that is more goes in its long name.
static void write_events(struct writer *writer)
{
    const struct profile *profile = writer->job->profile;
    AUTO_FREE char *unit = export_plain_text(profile_unit(profile));
    AUTO_FREE char *event = must_strdup(text_equal(unit, WEIGHT_NS)        ? "Nanoseconds"
                                        : text_equal(unit, WEIGHT_SAMPLES) ? "Samples"
                                                                           : unit);
    bool is_word = true;
    for (char *at = event; *at; at++) {
        is_word &= isalnum((unsigned char)*at) != 0;
        *at = isalnum((unsigned char)*at) ? *at : '_';
    }
    if (!is_word && profile->samples)
        write_line(writer->out, "event: %s : %s", event, unit);
    write_line(
        writer->out, "events:%s%s%s%s", profile->samples ? " " : "", profile->samples ? event : "",
        export_has(writer->job, MEASURE_SAMPLES) ? " Samples" : "", profile->calls ? " Calls" : "");
}

static void write_header(struct writer *writer)
{
    const struct profile *profile = writer->job->profile;
    AUTO_FREE char *title = title_of(profile);
    AUTO_FREE char *command = export_plain_text(title);
    write_line(writer->out, "# callgrind format\nversion: 1\ncreator: huddle");
    if (*command)
        write_line(writer->out, "cmd: %s", command);
    write_line(writer->out, "positions: line");
    write_events(writer);
    write_costs(writer, "summary:", writer->job->totals->samples, writer->job->totals->calls);
    write_line(writer->out, "\nfl=???");
}

static struct error *write_callgrind(const struct export_job *job, uint8_t **out)
{
    const struct totals *totals = job->totals;
    AUTO_FREE bool *named_functions = must_calloc(arrlenu(job->profile->functions), sizeof(bool));
    AUTO_FREE bool *named_modules = must_calloc(arrlenu(job->profile->modules), sizeof(bool));
    struct writer writer = {job, out, named_functions, named_modules};
    write_header(&writer);
    EACH (sums, totals->functions) {
        write_function(&writer, "ob", "fn", (uint32_t)(sums - totals->functions));
        write_costs(&writer, "0", sums->self, sums->calls);
    }
    EACH (pair, totals->pairs) {
        write_function(&writer, "ob", "fn", pair->caller);
        write_function(&writer, "cob", "cfn", pair->callee);
        write_line(out, "calls=%" PRIu64 " 0", pair_count(pair));
        write_costs(&writer, "0", pair->total, pair->calls);
    }
    write_costs(&writer, "totals:", totals->samples, totals->calls);
    return NULL;
}

const struct exporter exporter_callgrind = {
    .name = "callgrind",
    .synonyms = (const char *[]){"kcachegrind", "qcachegrind", "cachegrind", NULL},
    .reader = "kcachegrind ",
    .write = write_callgrind,
};
