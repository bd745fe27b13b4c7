#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "export/exporter.h"

// From SOURCE_COUNT on they are in step with enum measure.
enum source {
    SOURCE_BOTH,
    SOURCE_CALLS,
    SOURCE_SAMPLES,
    SOURCE_ZONES,
    SOURCE_MEMORY,
    SOURCE_COUNT,
};
static const char *const source_names[] = {
    "both",          "calls",       "samples",       "zones",       "memory", "count", "time",
    "alloc_objects", "alloc_space", "inuse_objects", "inuse_space", "peak",   NULL};

// What a job points into.
struct material {
    struct profile profile;
    struct labels labels;
    struct totals totals;
    struct playback playback;
    struct export_job job;
};

static void material_cleanup(struct material *material)
{
    arrfree(material->job.measures);
    playback_cleanup(&material->playback);
    totals_cleanup(&material->totals);
    labels_cleanup(&material->labels);
    profile_cleanup(&material->profile);
}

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

static struct error *check_times(const struct profile *profile, const char *capture)
{
    bool is_timed = profile->samples;
    EACH (sample, profile->samples)
        is_timed &= sample->thread != 0;
    if (is_timed)
        return NULL;
    return error_hint(error_new("%s has no zones or timed samples for a timeline", capture),
                      "export one recording of --mode zones or --mode samples; for calls, and for "
                      "merged or imported samples, use --to speedscope");
}

static struct error *take_functions(struct material *material, const struct exporter *exporter,
                                    enum source source, bool mangled, const char *capture)
{
    struct profile *profile = &material->profile;
    if (exporter->needs_times && source == SOURCE_CALLS)
        return error_usage("calls have no times for --to %s; try --to speedscope", exporter->name);
    if (exporter->needs_times)
        TRY(check_times(profile, capture));
    else if (!exporter->needs_branches)
        TRY(keep_only(profile, source, capture));
    else if (!hmlen(profile->branches))
        return error_hint(error_new("%s has no branches to export", capture),
                          "record with --mode branches");
    enum label_flags style = exporter->wants_brief_names ? LABELS_BRIEF : LABELS_DEMANGLED;
    material->labels = labels_of(profile, LABELS_DISTINCT | (mangled ? 0 : style));
    material->totals = totals_of(profile);

    struct export_job *job = &material->job;
    job->prefers_samples = source == SOURCE_SAMPLES && profile->samples;
    if (profile->calls)
        arrput(job->measures, MEASURE_CALLS);
    if (profile->samples) {
        arrput(job->measures, MEASURE_SAMPLES);
        arrput(job->measures, MEASURE_CPU);
    }
    return NULL;
}

static bool has_allocations(const struct playback *playback)
{
    return playback->memory_zones && playback->memory_zones[TREE_ROOT].inclusive.allocations;
}

static enum measure measure_to_show(const struct playback *playback,
                                    const struct exporter *exporter, enum source source)
{
    if (source >= SOURCE_COUNT)
        return MEASURE_COUNT + (source - SOURCE_COUNT);
    bool has_only_memory = !exporter->needs_times && !playback->zones && has_allocations(playback);
    return source == SOURCE_MEMORY || (source == SOURCE_BOTH && has_only_memory)
               ? MEASURE_ALLOC_SPACE
               : MEASURE_TIME;
}

static struct error *take_zones(struct material *material, const struct exporter *exporter,
                                enum source source, const char *capture)
{
    struct playback *playback = &material->playback;
    if (!exporter->takes_zones)
        return error_hint(
            error_new("%s cannot be exported to %s as zones", capture, exporter->name),
            "zones go to perfetto, chrome, speedscope, pprof or folded");
    TRY(playback_run(&material->profile.timeline, NULL, playback));
    enum measure shown = measure_to_show(playback, exporter, source);
    bool is_memory = measure_is_of_memory(shown);
    if (is_memory && !has_allocations(playback))
        return error_hint(error_new("%s has no allocations to export", capture),
                          "record with --heap, or report allocations with HUDDLE_ALLOC");
    if (!is_memory && !playback->zones && !(exporter->needs_times && playback->tracks))
        return error_hint(
            error_new("%s has no zones to export", capture),
            "mark the program up with <huddle/huddle.h>, and record with --mode zones");
    playback_warn(playback);

    struct export_job *job = &material->job;
    job->playback = playback;
    bool adds_memory = source == SOURCE_BOTH && has_allocations(playback);
    for (enum measure measure = MEASURE_PEAK; measure >= MEASURE_COUNT; measure--)
        if (measure != shown &&
            (measure_is_of_memory(measure) ? is_memory || adds_memory : !is_memory))
            arrput(job->measures, measure);
    arrput(job->measures, shown);
    arrput(material->labels.names, "frame"); // only frames can be without a name
    for (uint32_t name = NO_NAME + 1; name < shlenu(playback->names.texts); name++)
        arrput(material->labels.names, name_text(&playback->names, name));
    return NULL;
}

// A merge can have zones as well as calls or samples.
static bool is_about_zones(const struct profile *profile, const struct exporter *exporter,
                           enum source source)
{
    if (source != SOURCE_BOTH)
        return source >= SOURCE_ZONES;
    bool has_functions = profile->calls || profile->samples || hmlen(profile->branches);
    return !timeline_is_empty(&profile->timeline) && (exporter->needs_times || !has_functions);
}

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

static struct error *check_choice(const struct gpu_choice *choice, const struct exporter *exporter)
{
    bool is_shader = exporter == &exporter_spirv, is_picture = exporter->needs_gpu && !is_shader;
    const char *misfit = choice->event && !exporter->needs_gpu ? "--event"
                         : choice->target && !is_picture       ? "--target"
                         : choice->layer && !is_picture        ? "--layer"
                         : choice->stage && !is_shader         ? "--stage"
                                                               : NULL;
    return misfit ? error_usage("%s does not go with --to %s", misfit, exporter->name) : NULL;
}

static struct error *take_gpu_event(struct material *material, const struct gpu_choice *choice,
                                    char *const *captures, struct input_options *inputs)
{
    struct export_job *job = &material->job;
    if (!captures[0] || captures[1])
        return error_usage("name one capture of a GPU frame");
    TRY(read_target(choice, &job->target));
    job->stage = choice->stage;
    job->profile = &material->profile;
    TRY(input_read(captures[0], inputs, &material->profile));
    return input_find_event(captures[0], job->profile, choice->event ? choice->event : "0",
                            &job->event);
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
        {"to", "FORMAT", "one of those above", .text = &format},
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
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    const struct exporter *exporter;
    TRY(exporter_find(format, &exporter));
    output = output && text_equal(output, "-") ? NULL : output;
    TRY(check_choice(&choice, exporter));
    TRY(check_output(output, exporter, captures));
    TRY(options_plot_step(plot_step, &job->plot_step));

    if (exporter->needs_gpu) {
        TRY(take_gpu_event(&material, &choice, captures, &inputs));
        return deliver(job, exporter, captures[0], output);
    }
    if (exporter->needs_times && captures[0] && !captures[1]) // merging adds samples up
        TRY(input_read(captures[0], &inputs, &material.profile));
    else
        TRY(inputs_merge(captures, &inputs, &material.profile));
    TRY(input_pass_over_gpu(captures[0], &material.profile));
    if (is_about_zones(&material.profile, exporter, source))
        TRY(take_zones(&material, exporter, source, captures[0]));
    else
        TRY(take_functions(&material, exporter, source, mangled, captures[0]));

    job->profile = &material.profile;
    job->totals = &material.totals;
    job->names = material.labels.names;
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
               "The first five take zones. Otherwise the first two need samples, bolt and\n"
               "autofdo branches, and those between them call counts or samples.\n\n"
               "The measures of zones are time and count, and those of memory are alloc_space,\n"
               "alloc_objects, inuse_space, inuse_objects and peak.\n",
    .run = run,
};
