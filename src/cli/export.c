#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/export_material.h"
#include "cli/options.h"
#include "cli/output.h"

static const char *const source_names[] = {
    "both",          "calls",       "samples",       "zones",       "memory", "count", "time",
    "alloc_objects", "alloc_space", "inuse_objects", "inuse_space", "peak",   NULL};

static struct error *check_output(const char *output, const struct exporter *exporter,
                                  char *const *captures)
{
    if (!output && exporter->is_binary && isatty(STDOUT_FILENO))
        return error_usage("%s is a binary format; name a file with -o", exporter->name);
    return output ? output_check(output, captures) : NULL;
}

static struct error *deliver(const struct export_job *job, const struct exporter *exporter,
                             const char *capture, const char *output)
{
    CLEANUP(outlet) struct outlet outlet = {0};
    if (exporter->write)
        TRY(exporter->write(job, &outlet.bytes), "cannot export %s", capture);
    TRY(outlet_open(output, &outlet));
    if (exporter->stream)
        TRY(exporter->stream(job, &outlet), "cannot export %s", capture);
    TRY(outlet_commit(&outlet));
    if (output) {
        AUTO_FREE char *word = shell_quote(output);
        say("wrote %s, for: %s%s", output, exporter->reader, word);
    }
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    const char *format = NULL, *output = NULL, *plot_step = NULL;
    int source = SOURCE_BOTH;
    bool mangled = false;
    struct gpu_choice choice = {0};
    CLEANUP(input_options) struct input_options inputs = {0};
    CLEANUP(material)
    struct material material = {.job = {.most_pairs = 200}};
    struct export_job *job = &material.job;
    const struct option_spec specs[] = {
        {"to", "FORMAT", "one of those above", .text = &format, .choices = exporter_names},
        {"output", "FILE", "where it goes (default: standard output)", 'o', .text = &output},
        {"use", "WHAT", "only calls, samples, zones or memory; or a measure from above",
         .choice = &source, .choices = source_names},
        {"plot-step", "BYTES", "the change between points of a memory plot (default 16KiB)",
         .text = &plot_step},
        {"mangled", NULL, "keep names as the linker knows them", .flag = &mangled},
        {"top", "N", "for dot: draw the N heaviest pairs (default 200; 0 for all)",
         .integer = &job->most_pairs},
        {"module", "NAME", "for lld, bolt and autofdo: the module (default: the busiest)",
         .text = &job->module},
        {"event", "ID", "for png, raw and spirv: the GPU event (default: the whole frame)",
         .text = &choice.event},
        {"target", "WHICH", "a colour target's number (default: the first), depth or stencil",
         .text = &choice.target},
        {"layer", "N", "of that target, if it has several", .text = &choice.layer},
        {"stage", "NAME", "for spirv: vertex, fragment (default), compute, ...",
         .text = &choice.stage},
        {"binary", "FILE", "that module, if it has moved; or where imported functions are",
         .list = &inputs.binaries},
        OPTIONS_FOR_INPUTS(&inputs),
        OPTION_KEEP_ARGUMENTS(&inputs),
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    const struct exporter *exporter;
    TRY(exporter_find(format, &exporter));
    output = output && text_equal(output, "-") ? NULL : output;
    TRY(gpu_choice_check(&choice, exporter));
    TRY(check_output(output, exporter, captures));
    TRY(options_plot_step(plot_step, &job->plot_step));

    if (exporter->needs_gpu)
        TRY(material_take_gpu_event(&material, &choice, captures, &inputs));
    else
        TRY(material_take(&material, exporter, source, mangled, captures, &inputs));
    job->binary = inputs.binaries ? arrlast(inputs.binaries) : NULL;
    job->most_pairs = job->most_pairs ? job->most_pairs : UINT64_MAX;
    return deliver(job, exporter, captures[0], output);
}

const struct command command_export = {
    .name = "export",
    .summary = "Write a capture in another tool's format",
    .examples = "  huddle export frame.hud --to folded | flamegraph.pl > frame.svg\n"
                "  huddle export frame.hud --to pprof -o frame.pb.gz\n"
                "  huddle export game.hud --to perfetto -o game.pftrace\n"
                "  huddle export gpu.hud --to png --event 42 --target depth -o depth.png\n"
                "  huddle export frame.hud --to dot --top 50 | dot -Tsvg > calls.svg\n",
    .usage = "INPUT... --to FORMAT [OPTIONS]",
    .details = "perfetto    a timeline, for ui.perfetto.dev\n"
               "chrome      the same, as Chrome's trace event JSON\n"
               "speedscope  timelines and flame graphs\n"
               "folded      stacks for flame graphs\n"
               "pprof       for go tool pprof\n"
               "callgrind   for KCachegrind and callgrind_annotate\n"
               "dot         the heaviest calls, for Graphviz\n"
               "lld         for its --call-graph-ordering-file\n"
               "bolt        for llvm-bolt -data\n"
               "autofdo     for Clang's -fprofile-sample-use\n"
               "png         a target of a GPU frame, just after an event\n"
               "raw         its exact texels, row by row\n"
               "spirv       a draw's or a dispatch's shader\n\n"
               "Zones go to perfetto, chrome, speedscope, folded and pprof. Without zones,\n"
               "perfetto and chrome need samples; bolt and autofdo need branches; png, raw and\n"
               "spirv need a GPU frame; and the rest need call counts or samples.\n\n"
               "The measures of zones are time and count, and those of memory are alloc_space,\n"
               "alloc_objects, inuse_space, inuse_objects and peak.\n",
    .run = run,
};
