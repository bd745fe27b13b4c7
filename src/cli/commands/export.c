#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/input_options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "export/export_input.h"

static const char *const source_names[] = {
    "both",          "calls",       "samples",       "zones",       "memory", "count", "time",
    "alloc_objects", "alloc_space", "inuse_objects", "inuse_space", "peak",   NULL};

// As the options spell them; NULL where they were not given.
struct gpu_choice {
    const char *event, *target, *layer, *stage;
};

static struct error *read_index_option(const char *option, const char *text, uint32_t *out)
{
    uint64_t index;
    TRY(option_set_value(&(struct option_spec){option, .integer = &index}, (char *)text));
    *out = (uint32_t)MIN(index, GPU_NONE - 1);
    return NULL;
}

static struct error *read_target(const struct gpu_choice *choice, struct gpu_target *out)
{
    const char *text = choice->target;
    if (!text || TEXT_IS_ANY(text, "color", "colour"))
        out->index = GPU_NONE;
    else if (TEXT_IS_ANY(text, "depth", "stencil"))
        out->aspect = text_equal(text, "depth") ? GPU_DEPTH : GPU_STENCIL;
    else if (!succeeded(read_index_option("target", text, &out->index)))
        return error_usage("--target takes a colour target's number, depth or stencil, not '%s'",
                           text);
    return choice->layer ? read_index_option("layer", choice->layer, &out->layer) : NULL;
}

static struct error *gpu_choice_check(const struct gpu_choice *choice,
                                      const struct exporter *exporter)
{
    bool is_shader = exporter == &exporter_spirv, is_picture = exporter->needs_gpu && !is_shader;
    const char *misfit = choice->event && !exporter->needs_gpu ? "--event"
                         : choice->target && !is_picture       ? "--target"
                         : choice->layer && !is_picture        ? "--layer"
                         : choice->stage && !is_shader         ? "--stage"
                                                               : NULL;
    return misfit ? error_usage("%s does not go with --to %s", misfit, exporter->name) : NULL;
}

static struct error *take_gpu_event(struct export_input *input, const struct gpu_choice *choice,
                                    char *const *captures, struct input_options *inputs)
{
    struct export_job *job = &input->job;
    if (!captures[0] || captures[1])
        return error_usage("name one capture of a GPU frame");
    TRY(read_target(choice, &job->target));
    job->stage = choice->stage;
    job->profile = &input->profile;
    TRY(input_read(captures[0], inputs, &input->profile));
    return input_find_event(captures[0], job->profile, choice->event ? choice->event : "0",
                            &job->event);
}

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
    CLEANUP(output_stream) struct output_stream stream = {0};
    if (exporter->write)
        TRY(exporter->write(job, &stream.bytes), "cannot export %s", capture);
    TRY(output_stream_open(output, &stream));
    if (exporter->stream)
        TRY(exporter->stream(job, &stream), "cannot export %s", capture);
    TRY(output_stream_commit(&stream));
    if (output) {
        AUTO_FREE char *word = shell_quote(output);
        say("wrote %s, for: %s%s", output, exporter->reader, word);
    }
    return NULL;
}

static struct {
    const char *format, *output, *plot_step, *module;
    int source;
    bool mangled;
    uint64_t most_pairs;
    struct gpu_choice choice;
    struct input_options inputs;
} options = {.source = SOURCE_BOTH, .most_pairs = 200};

static const struct option_spec specs[] = {
    {"to", "FORMAT", "one of those above", .text = &options.format, .choices = exporter_names},
    {"output", "FILE", "where it goes (default: standard output)", 'o', .text = &options.output},
    {"use", "WHAT", "only calls, samples, zones or memory; or a measure from above",
     .choice = &options.source, .choices = source_names},
    {"plot-step", "BYTES", "the change between points of a memory plot (default 16KiB)",
     .text = &options.plot_step},
    {"mangled", NULL, "keep names as the linker knows them", .flag = &options.mangled},
    {"top", "N", "for dot: draw the N heaviest pairs (default 200; 0 for all)",
     .integer = &options.most_pairs},
    {"module", "NAME", "for lld, bolt and autofdo: the module (default: the busiest)",
     .text = &options.module},
    {"event", "ID", "for png, raw and spirv: the GPU event (default: the whole frame)",
     .text = &options.choice.event},
    {"target", "WHICH", "a colour target's number (default: the first), depth or stencil",
     .text = &options.choice.target},
    {"layer", "N", "of that target, if it has several", .text = &options.choice.layer},
    {"stage", "NAME", "for spirv: vertex, fragment (default), compute, ...",
     .text = &options.choice.stage},
    {"binary", "FILE", "that module, if it has moved; or where imported functions are",
     .list = &options.inputs.binaries},
    OPTIONS_FOR_INPUTS(&options.inputs),
    OPTION_KEEP_ARGUMENTS(&options.inputs),
    {0},
};

static struct error *run(struct invocation *invocation)
{
    char **captures = invocation->operands;
    CLEANUP(export_input) struct export_input input = {.job.module = options.module};
    struct export_job *job = &input.job;
    const struct exporter *exporter;
    TRY(exporter_find(options.format, &exporter));
    options.output = options.output && text_equal(options.output, "-") ? NULL : options.output;
    TRY(gpu_choice_check(&options.choice, exporter));
    TRY(check_output(options.output, exporter, captures));
    TRY(options_plot_step(options.plot_step, &job->plot_step));

    CLEANUP(input_options) struct input_options inputs = options.inputs;
    if (exporter->needs_gpu)
        TRY(take_gpu_event(&input, &options.choice, captures, &inputs));
    else
        TRY(export_input_take(&input, exporter, options.source, options.mangled, captures,
                              &inputs));
    job->binary = inputs.binaries ? arrlast(inputs.binaries) : NULL;
    job->symbol_paths = inputs.symbols.paths;
    job->most_pairs = options.most_pairs ?: UINT64_MAX;
    return deliver(job, exporter, captures[0], options.output);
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
    .options = specs,
    .run = run,
};
