#include "explain/figures.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "explain/waterfall.h"
#include "measure/statistics/statistics.h"

#include <math.h>

// In a stripped module, start-up glue is known only by having no unwind entry, and by being quick.
static const double longest_glue_ns = 100e3;
// The kernel samples every few milliseconds. A phase with few samples leans on the whole run's.
static const double prior_ns = 4e6;
static const double most_excess_ns = 20e3;

void timed_runs_cleanup(struct timed_runs *runs)
{
    arrfree(runs->plain);
    traces_cleanup(&runs->phases);
    traces_cleanup(&runs->constructors);
    traces_cleanup(&runs->calls);
}

// Of an expression in `item`, over an array.
#define MEDIAN(item, array, expression)            \
    ({                                             \
        AUTO_ARRAY double *values_ = NULL;         \
        EACH (item, array)                         \
            arrput(values_, (double)(expression)); \
        summarize(values_).median;                 \
    })

static struct phase_figures phase_of(const struct start_trace *traces, enum phase phase)
{
    struct cpu_time own = {0}, all = {0};
    EACH (trace, traces) {
        cpu_time_add(&own, &trace->phase_cpu[phase], 1);
        for (enum phase each = PHASE_LOAD; each < PHASE_COUNT; each++)
            cpu_time_add(&all, &trace->phase_cpu[each], 1);
    }
    double usual_share = (all.sampled_user_ns + prior_ns / 2) / (all.sampled_ns + prior_ns);
    double user_share =
        (own.sampled_user_ns + usual_share * prior_ns) / (own.sampled_ns + prior_ns);

    // Threads that run side by side use more CPU time than passes.
    double ns = MEDIAN(trace, traces, trace->phase_ns[phase]);
    double teardown_ns = phase == PHASE_EXIT ? MEDIAN(trace, traces, trace->teardown_ns) : 0;
    double rest_ns = fmax(0, ns - teardown_ns);
    double cpu_ns = fmin(rest_ns, fmax(0, MEDIAN(trace, traces, trace->phase_cpu[phase].ns)));
    double user_ns = phase == PHASE_EXEC ? 0 : cpu_ns * fmin(user_share, 1);
    return (struct phase_figures){ns, user_ns, ns - rest_ns + cpu_ns - user_ns, rest_ns - cpu_ns};
}

// All the spans of one kind and subject, added up for each run.
struct tally {
    char *key;
    struct span first;
    double *ns, *counts; // arrays
};

static void tallies_cleanup(struct tally **tallies)
{
    for (ptrdiff_t i = 0; i < shlen(*tallies); i++) {
        arrfree((*tallies)[i].ns);
        arrfree((*tallies)[i].counts);
    }
    shfree(*tallies);
}

// Where a phase took longer than it does with few stops, the loader's work in it shrinks to fit.
static double fitted_ns(const struct span *span, const struct start_trace *trace,
                        const struct phase_figures *phases)
{
    enum phase phase = span->kind == SPAN_RELOCATE ? PHASE_RELOCATE : PHASE_LOAD;
    bool is_loaders = span->kind >= SPAN_SEARCH && span->kind <= SPAN_RELOCATE;
    return is_loaders && phases[phase].ns > 0 && trace->phase_ns[phase] > phases[phase].ns
               ? span->ns * phases[phase].ns / trace->phase_ns[phase]
               : span->ns;
}

// An array with one span for each subject, which has the medians.
static struct span *median_spans(const struct start_trace *traces,
                                 const struct phase_figures *phases)
{
    CLEANUP(tallies) struct tally *tallies = NULL;
    sh_new_arena(tallies);
    EACH (trace, traces) {
        EACH (span, trace->spans) {
            AUTO_FREE char *key = text_format("%d %p %llx %s", span->kind, (void *)span->module,
                                              (unsigned long long)span->function, span->name ?: "");
            if (shgeti(tallies, key) < 0) {
                struct tally new = {key, *span};
                for (size_t i = 0; i < arrlenu(traces); i++) {
                    arrput(new.ns, 0);
                    arrput(new.counts, 0);
                }
                shputs(tallies, new);
            }
            struct tally *tally = shgetp(tallies, key);
            tally->ns[trace - traces] += fitted_ns(span, trace, phases);
            tally->counts[trace - traces] += (double)span->count;
            tally->first.is_mapped |= span->is_mapped;
        }
    }
    struct span *medians = NULL;
    for (ptrdiff_t i = 0; i < shlen(tallies); i++) {
        struct span span = tallies[i].first;
        span.ns = summarize(tallies[i].ns).median;
        span.count = (uint64_t)summarize(tallies[i].counts).median;
        arrput(medians, span);
    }
    return medians;
}

static struct module_figures *figures_of(struct explanation *out, const struct start_module *module)
{
    EACH (figures, out->modules)
        if (figures->module == module)
            return figures;
    return NULL;
}

static void add_constructor(struct explanation *out, const struct span *span,
                            struct module_figures *figures)
{
    figures->initialize_ns += span->ns;
    double each_ns = (span->ns - (double)span->count) / (double)span->module->loads;
    if (!binary_function_at(span->module->binary, span->function) && each_ns < longest_glue_ns)
        return;
    figures->initializers++;
    AUTO_FREE char *name = catalog_function_name(span->module, span->function);
    arrput(out->initializers,
           ((struct cost){span->module, arena_strdup(&out->arena, name), span->ns}));
}

static void add_call_span(struct explanation *out, const struct span *span)
{
    struct module_figures *figures = figures_of(out, span->module) ?: &(struct module_figures){0};
    if (span->kind == SPAN_SEARCH) {
        figures->search_ns = span->ns;
        figures->failed_opens = span->count;
    } else if (span->kind == SPAN_LOAD) {
        figures->load_ns = span->ns;
    } else if (span->kind == SPAN_RELOCATE) {
        figures->relocate_ns = span->ns;
    } else if ((span->kind == SPAN_READ || span->kind == SPAN_WAIT) && span->ns > 0) {
        struct cost cost = {NULL, arena_strdup(&out->arena, span->name), span->ns, span->count,
                            span->is_mapped};
        arrput(*(span->kind == SPAN_READ ? &out->files : &out->waits), cost);
    }
}

static double start_up_constructors_ns(const struct start_trace *trace, double less_each_ns)
{
    double ns = 0;
    EACH (span, trace->spans)
        if (span->kind == SPAN_INITIALIZE && span->phase == PHASE_INITIALIZE &&
            trace->images[span->image].is_root)
            ns += fmax(0, span->ns - less_each_ns);
    return ns;
}

// A stop also leaves the caches colder, which adds up over a thousand short constructors. Each
// loses the same few microseconds, until they fit in their phase as it is without those stops.
static void fit_constructors(struct start_trace *trace, double phase_ns)
{
    double excess_ns = 0;
    while (excess_ns < most_excess_ns && start_up_constructors_ns(trace, excess_ns) > phase_ns)
        excess_ns += most_excess_ns / 100;
    EACH (span, trace->spans)
        if (span->kind == SPAN_INITIALIZE)
            span->ns = fmax(0, span->ns - excess_ns);
}

static void add_modules(const struct timed_runs *runs, const struct span *constructors,
                        struct explanation *out)
{
    AUTO_ARRAY struct span *calls = median_spans(runs->calls, out->phases);
    EACH (span, calls) // a module whose file is gone by the end is seen only as it loads
        if (span->kind == SPAN_LOAD && span->ns > 0)
            span->module->loads = MAX(span->module->loads, 1);
    EACH (each, out->catalog.modules) {
        struct start_module *module = *each;
        const struct relocation_counts *counts = &module->relocations;
        struct module_figures figures = {module};
        figures.lookups = module->loads * counts->lookups + module->lazy_lookups;
        figures.relocations = figures.lookups + module->loads * (counts->cached + counts->relative);
        if (module->loads)
            arrput(out->modules, figures);
    }
    EACH (span, calls)
        add_call_span(out, span);
    EACH (span, constructors)
        if (span->kind == SPAN_INITIALIZE && figures_of(out, span->module))
            add_constructor(out, span, figures_of(out, span->module));
}

static const struct image *last_root_image(const struct start_trace *trace)
{
    const struct image *last = NULL;
    EACH (image, trace->images)
        last = image->is_root ? image : last;
    return last;
}

void figures_from_runs(struct timed_runs *runs, struct explanation *out)
{
    out->runs = arrlenu(runs->plain);
    out->total_ns = 1e9 * MEDIAN(run, runs->plain, run->values[METRIC_WALL_TIME]);
    out->peak_rss = (uint64_t)MEDIAN(run, runs->plain, run->values[METRIC_PEAK_RSS]);
    out->faults = (uint64_t)MEDIAN(
        run, runs->plain, run->values[METRIC_MINOR_FAULTS] + run->values[METRIC_MAJOR_FAULTS]);
    double phase_ns[PHASE_COUNT];
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        out->phases[phase] = phase_of(runs->phases, phase);
        phase_ns[phase] = out->phases[phase].ns;
    }
    out->teardown_ns = MEDIAN(trace, runs->phases, trace->teardown_ns);
    out->wrapper_ns = MEDIAN(trace, runs->phases, last_root_image(trace)->start_ns);
    EACH (trace, runs->constructors)
        fit_constructors(trace, phase_ns[PHASE_INITIALIZE]);
    AUTO_ARRAY struct span *constructors = median_spans(runs->constructors, out->phases);
    add_modules(runs, constructors, out);

    out->waterfall = waterfall_from(runs->calls, phase_ns, constructors);
    out->last_image = last_root_image(&out->waterfall);
    const struct image *first = out->waterfall.images;
    out->name = first->script ?: path_name(first->path);
}

void figures_share_disk_time(struct explanation *explanation, double disk_ns)
{
    double bytes = 0, all_ns = disk_ns, other_bytes = 0;
    EACH (file, explanation->files) {
        other_bytes += file->is_mapped ? 0 : (double)file->bytes;
        disk_ns -= file->ns;
        bytes += file->is_mapped ? (double)file->bytes : 0;
    }
    EACH (figures, explanation->modules)
        bytes += (double)figures->read_bytes;
    // Where most is read by calls, what is left over is mostly their noise.
    double most_per_byte = 4 * all_ns / (bytes + other_bytes);
    double ns_per_byte = bytes ? fmax(0, fmin(disk_ns / bytes, most_per_byte)) : 0;

    EACH (file, explanation->files)
        file->ns += file->is_mapped ? ns_per_byte * (double)file->bytes : 0;
    EACH (figures, explanation->modules) {
        figures->disk_ns = ns_per_byte * (double)figures->read_bytes;
        if (figures->read_bytes)
            arrput(explanation->files, ((struct cost){NULL, figures->module->path, figures->disk_ns,
                                                      figures->read_bytes, true}));
    }
}

static int costliest_first(const void *a, const void *b)
{
    return COMPARE(((const struct cost *)b)->ns, ((const struct cost *)a)->ns);
}

static int costliest_module_first(const void *left, const void *right)
{
    const struct module_figures *a = left, *b = right;
    return COMPARE(module_start_ns(b) + b->fault_ns + b->disk_ns,
                   module_start_ns(a) + a->fault_ns + a->disk_ns);
}

void figures_sort(struct explanation *explanation)
{
    SORT(explanation->modules, costliest_module_first);
    SORT(explanation->initializers, costliest_first);
    SORT(explanation->files, costliest_first);
    SORT(explanation->waits, costliest_first);
}
