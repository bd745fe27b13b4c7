#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "export/exporter.h"

enum source {
    SOURCE_BOTH,
    SOURCE_CALLS,
    SOURCE_SAMPLES,
};
static const char *const source_names[] = {"both", "calls", "samples", NULL};

static struct error *check_output(const char *output, const struct exporter *exporter,
                                  char *const *captures)
{
    if (!output && exporter->is_binary && isatty(STDOUT_FILENO))
        return error_usage("%s is a binary format; name a file with -o", exporter->name);
    for (char *const *capture = captures; output && *capture; capture++)
        if (path_same_file(output, *capture))
            return error_usage("the export would overwrite the capture %s", output);
    return output ? file_check_writable(output) : NULL;
}

static struct error *keep_only(struct profile *profile, enum source source, const char *capture)
{
    if (source == SOURCE_SAMPLES)
        arrfree(profile->calls);
    if (source == SOURCE_CALLS)
        arrfree(profile->samples);
    if (profile->calls || profile->samples)
        return NULL;
    static const char *const lacking[] = {"call counts or samples", "call counts", "samples"};
    static const char *const modes[] = {"calls or --mode samples", "calls", "samples"};
    return error_hint(error_new("%s has no %s to export", capture, lacking[source]),
                      "record with --mode %s", modes[source]);
}

static struct error *deliver(const uint8_t *bytes, const char *output,
                             const struct exporter *exporter)
{
    if (!output) {
        if (bytes)
            fwrite(bytes, 1, arrlenu(bytes), stdout);
        return NULL;
    }
    TRY(file_write(output, bytes, arrlenu(bytes)));
    AUTO_FREE char *word = shell_quote(output);
    say("wrote %s, for: %s%s", output, exporter->reader, word);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    const char *format = NULL, *output = NULL;
    int source = SOURCE_BOTH;
    bool mangled = false;
    struct export_job job = {.most_pairs = 200};
    CLEANUP(input_options) struct input_options inputs = {0};
    const struct option_spec specs[] = {
        {"to", "FORMAT", "one of those above", .text = &format},
        {"output", "FILE", "where it goes (default: standard output)", 'o', .text = &output},
        {"use", "WHAT", "of a merged capture: calls, samples or both (default)", .choice = &source,
         .choices = source_names},
        {"mangled", NULL, "keep names as the linker knows them", .flag = &mangled},
        {"top", "N", "for dot: draw the N heaviest pairs (default 200; 0 for all)",
         .integer = &job.most_pairs},
        {"module", "NAME", "for lld, bolt and autofdo: the module (default: the busiest)",
         .text = &job.module},
        {"binary", "FILE", "that module, if it has moved; or where imported functions are",
         .list = &inputs.binaries},
        OPTIONS_FOR_INPUTS(&inputs),
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    const struct exporter *exporter;
    TRY(exporter_find(format, &exporter));
    output = output && text_equal(output, "-") ? NULL : output;
    TRY(check_output(output, exporter, captures));

    CLEANUP(profile) struct profile profile = {0};
    TRY(inputs_merge(captures, &inputs, &profile));
    if (!exporter->needs_branches)
        TRY(keep_only(&profile, source, captures[0]));
    else if (!hmlen(profile.branches))
        return error_hint(error_new("%s has no branches to export", captures[0]),
                          "record with --mode branches");
    enum label_flags style = exporter->wants_brief_names ? LABELS_BRIEF : LABELS_DEMANGLED;
    CLEANUP(labels)
    struct labels labels = labels_of(&profile, LABELS_DISTINCT | (mangled ? 0 : style));
    CLEANUP(totals) struct totals totals = totals_of(&profile);

    job.profile = &profile;
    job.binary = inputs.binaries ? arrlast(inputs.binaries) : NULL;
    job.prefers_samples = source == SOURCE_SAMPLES && profile.samples;
    job.totals = &totals;
    job.names = labels.names;
    job.most_pairs = job.most_pairs ? job.most_pairs : UINT64_MAX;
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(exporter->write(&job, &bytes), "cannot export %s", captures[0]);
    return deliver(bytes, output, exporter);
}

const struct command command_export = {
    .name = "export",
    .summary = "Write a capture in another tool's format",
    .examples = "  huddle export frame.hud --to folded | flamegraph.pl > frame.svg\n"
                "  huddle export frame.hud --to pprof -o frame.pb.gz\n"
                "  huddle export frame.hud --to dot --top 50 | dot -Tsvg > calls.svg\n",
    .usage = "INPUT... --to FORMAT [OPTIONS]",
    .details = "folded     stacks for flame graphs and speedscope\n"
               "pprof      for go tool pprof\n"
               "callgrind  for KCachegrind and callgrind_annotate\n"
               "dot        the heaviest calls, for Graphviz\n"
               "lld        for its --call-graph-ordering-file\n"
               "bolt       for llvm-bolt -data\n"
               "autofdo    for Clang's -fprofile-sample-use\n\n"
               "The last two need branches, and the others call counts or samples.\n",
    .run = run,
};
