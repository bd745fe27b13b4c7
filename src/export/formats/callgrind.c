// The Callgrind format, for KCachegrind and callgrind_annotate.
//
// The costs are CPU time and samples, and the calls that a function got. A pair that was only
// sampled has its samples for a call count, since the format wants one.
#include "export/exporter.h"

#include "base/text.h"
#include "capture/title.h"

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
    if (writer->job->profile->samples)
        text_append(&line, " %" PRIu64 " %" PRIu64, sampled.weight, sampled.count);
    if (writer->job->profile->calls)
        text_append(&line, " %" PRIu64, calls);
    write_line(writer->out, "%s", line);
}

static void write_header(struct writer *writer)
{
    const struct profile *profile = writer->job->profile;
    AUTO_FREE char *title = title_of(profile);
    AUTO_FREE char *command = export_plain_text(title);
    write_line(writer->out, "# callgrind format\nversion: 1\ncreator: huddle");
    if (*command)
        write_line(writer->out, "cmd: %s", command);
    write_line(writer->out, "positions: line\nevents:%s%s",
               profile->samples ? " Nanoseconds Samples" : "", profile->calls ? " Calls" : "");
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
