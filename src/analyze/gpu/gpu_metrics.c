#include "analyze/gpu/gpu_metrics.h"

#include "base/text.h"
#include "capture/profile.h"
#include "measure/statistics/statistics.h"

static const struct gpu_measure statistics[] = {
    {GPU_SAMPLES_PASSED, "", "samples that passed the depth and stencil tests"},
    {"vertices", "", "vertices that were read"},
    {"primitives", "", "primitives that were assembled"},
    {"vertex_invocations", "", "runs of the vertex shader"},
    {"geometry_invocations", "", "runs of the geometry shader"},
    {"geometry_primitives", "", "primitives that the geometry shader made"},
    {"clipper_inputs", "", "primitives that reached clipping"},
    {"clipper_outputs", "", "primitives that came out of clipping"},
    {"fragment_invocations", "", "runs of the fragment shader, perhaps with helper lanes"},
    {"tess_control_patches", "", "patches that the tessellation control shader took"},
    {"tess_evaluation_invocations", "", "runs of the tessellation evaluation shader"},
    {"compute_invocations", "", "runs of the compute shader"},
};

enum derived {
    PIXELS_DRAWN,
    PIXELS_CHANGED,
    OVERDRAW,
    NS_PER_PIXEL,
    NS_PER_VERTEX,
    DERIVED_COUNT,
};

static const struct gpu_measure derived[DERIVED_COUNT] = {
    {"pixels_drawn", "", "samples passed, over the samples in a pixel"},
    {"pixels_changed", "", "pixels whose value changed, in the target that has most"},
    {"overdraw", "", "pixels drawn, over those of the render area"},
    {"ns_per_pixel", "ns", "the duration, over the pixels drawn"},
    {"ns_per_vertex", "ns", "the duration, over the vertices"},
};

// What an event and its descendants draw on.
struct ground {
    uint64_t area;  // the largest
    double samples; // in a pixel: 0 if nothing is drawn, and NAN if the draws differ in that
};

// What is worked out on the way.
struct working {
    struct gpu_metrics *metrics;
    uint32_t *measure_of;   // array, by counter
    bool *adds_up;          // array, by measure
    struct ground *grounds; // by event
    uint32_t first_derived, samples_passed, vertices;
};

static void working_cleanup(struct working *working)
{
    arrfree(working->measure_of);
    arrfree(working->adds_up);
    free(working->grounds);
}

uint32_t gpu_measure_named(const struct gpu_metrics *metrics, const char *name)
{
    EACH (measure, metrics->measures)
        if (text_equal(measure->name, name))
            return (uint32_t)(measure - metrics->measures);
    return GPU_NONE;
}

// The statistics are always there, so that scripts find the same columns on every device.
static void list_measures(struct working *working)
{
    struct gpu_metrics *metrics = working->metrics;
    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        arrput(metrics->measures, statistics[i]);
        arrput(working->adds_up, true);
    }
    EACH (counter, metrics->frame->counters) {
        if (gpu_measure_named(metrics, counter->name) == GPU_NONE) {
            arrput(metrics->measures, ((struct gpu_measure){counter->name, counter->unit}));
            arrput(working->adds_up, counter->flags & GPU_COUNTER_ADDS_UP);
        }
        arrput(working->measure_of, gpu_measure_named(metrics, counter->name));
    }
    working->first_derived = (uint32_t)arrlen(metrics->measures);
    for (int i = 0; i < DERIVED_COUNT; i++) {
        arrput(metrics->measures, derived[i]);
        arrput(working->adds_up, i == PIXELS_DRAWN || i == PIXELS_CHANGED);
    }
    working->samples_passed = gpu_measure_named(metrics, GPU_SAMPLES_PASSED);
    working->vertices = gpu_measure_named(metrics, "vertices");
}

static void set_value(struct gpu_metrics *metrics, uint32_t id, uint32_t measure, double value)
{
    double **values = &metrics->events[id].values;
    if (!isfinite(value))
        return;
    if (!*values) {
        *values = must_calloc(arrlenu(metrics->measures), sizeof **values);
        for (size_t i = 0; i < arrlenu(metrics->measures); i++)
            (*values)[i] = NAN;
    }
    (*values)[measure] = value;
}

static struct gpu_time time_of(const uint64_t *runs_ns)
{
    struct gpu_time time = {(uint32_t)arrlen(runs_ns), .spread = NAN};
    if (!time.runs)
        return time;
    AUTO_ARRAY double *values = NULL;
    time.min_ns = UINT64_MAX;
    EACH (ns, runs_ns) {
        arrput(values, (double)MIN(*ns, INT64_MAX));
        time.min_ns = MIN(time.min_ns, *ns);
        time.max_ns = MAX(time.max_ns, *ns);
    }
    struct summary summary = summarize(values);
    time.median_ns = (uint64_t)round(summary.median);
    time.spread = time.runs < 2 ? NAN : time.min_ns == time.max_ns ? 0 : summary.spread;
    return time;
}

// The spread is an average, by time.
static void add_time(struct gpu_time *sum, const struct gpu_time *part)
{
    if (!part->runs)
        return;
    if (!sum->runs) {
        *sum = *part;
        return;
    }
    double before = (double)sum->median_ns, more = (double)part->median_ns;
    if (more > 0)
        sum->spread = (sum->spread * before + part->spread * more) / (before + more);
    sum->runs = MIN(sum->runs, part->runs);
    count_add(&sum->median_ns, part->median_ns);
    count_add(&sum->min_ns, part->min_ns);
    count_add(&sum->max_ns, part->max_ns);
}

static void count_changes(const struct gpu_event *event, struct gpu_event_metrics *own)
{
    EACH (change, event->changes) {
        own->set_again += change->change == GPU_SET_AGAIN;
        if (change->change == GPU_SET_AGAIN)
            continue;
        own->changes[change->cause] = 1;
        own->rolls |= event->kind == GPU_DRAW && gpu_cause_rolls(change->cause);
    }
}

// A surface's first picture has nothing to differ from, and a load only finds what others changed.
static double pixels_changed(const struct gpu_frame *frame, const struct gpu_event *event)
{
    double most = NAN;
    EACH (index, event->pictures) {
        const struct gpu_picture *picture = &frame->pictures[*index];
        if (picture->previous != GPU_NONE && event->kind != GPU_LOAD)
            most = fmax(most, (double)picture->changed_pixels);
    }
    return most;
}

// Each draw has the sample count of the one before it, unless its state says otherwise.
static void follow_samples(const struct gpu_event *event, double *samples)
{
    EACH (change, event->changes)
        if (event->kind == GPU_DRAW && text_ends_with(change->key, "rasterizationSamples"))
            *samples = fmax(1, strtod(change->value + strcspn(change->value, "123456789"), NULL));
}

static void take_own(struct working *working, uint32_t id, double samples)
{
    struct gpu_metrics *metrics = working->metrics;
    const struct gpu_event *event = &metrics->frame->events[id];
    struct gpu_event_metrics *own = &metrics->events[id];
    *own = (struct gpu_event_metrics){
        .duration = time_of(event->runs_ns[GPU_ISOLATED]),
        .pipelined = time_of(event->runs_ns[GPU_PIPELINED]),
        .draws = event->kind == GPU_DRAW,
        .dispatches = event->kind == GPU_DISPATCH,
        .work = gpu_kind_is_work(event->kind),
    };
    count_changes(event, own);
    working->grounds[id] = (struct ground){event->area, own->draws ? samples : 0};
    EACH (count, event->counts)
        set_value(metrics, id, working->measure_of[count->counter], count->value);
    set_value(metrics, id, working->first_derived + PIXELS_CHANGED,
              pixels_changed(metrics->frame, event));
}

static void derive_ratios(struct working *working, uint32_t id)
{
    struct gpu_metrics *metrics = working->metrics;
    const struct gpu_time *duration = &metrics->events[id].duration;
    uint32_t first = working->first_derived;
    struct ground ground = working->grounds[id];
    if (metrics->frame->events[id].counts) // or else it has its children's pixels
        set_value(metrics, id, first + PIXELS_DRAWN,
                  gpu_value(metrics, id, working->samples_passed) / (ground.samples ?: 1));
    double ns = duration->runs ? (double)duration->median_ns : NAN;
    double pixels = gpu_value(metrics, id, first + PIXELS_DRAWN);
    set_value(metrics, id, first + OVERDRAW, pixels / (double)ground.area);
    set_value(metrics, id, first + NS_PER_PIXEL, ns / pixels);
    set_value(metrics, id, first + NS_PER_VERTEX, ns / gpu_value(metrics, id, working->vertices));
}

// A pass that could not be split has counters of its own, and those stand.
static void add_values(struct working *working, uint32_t parent, uint32_t child)
{
    struct gpu_metrics *metrics = working->metrics;
    if (metrics->frame->events[parent].counts || !metrics->events[child].values)
        return;
    for (uint32_t i = 0; i < arrlenu(metrics->measures); i++) {
        double sum = gpu_value(metrics, parent, i);
        if (working->adds_up[i])
            set_value(metrics, parent, i, (isnan(sum) ? 0 : sum) + gpu_value(metrics, child, i));
    }
}

static void add_ground(struct ground *sum, struct ground part)
{
    sum->area = MAX(sum->area, part.area);
    if (part.samples != 0)
        sum->samples = sum->samples == 0 || sum->samples == part.samples ? part.samples : NAN;
}

static void add_to_parent(struct working *working, uint32_t id)
{
    struct gpu_metrics *metrics = working->metrics;
    uint32_t parent = metrics->frame->events[id].parent;
    struct gpu_event_metrics *sum = &metrics->events[parent], *own = &metrics->events[id];
    sum->has_children_ns |= own->duration.runs || own->has_children_ns;
    count_add(&sum->children_ns, gpu_best_ns(own));
    sum->draws += own->draws;
    sum->dispatches += own->dispatches;
    sum->work += own->work;
    sum->rolls += own->rolls;
    sum->set_again += own->set_again;
    for (int cause = 0; cause < GPU_CAUSES; cause++)
        sum->changes[cause] += own->changes[cause];
    add_ground(&working->grounds[parent], working->grounds[id]);
    add_values(working, parent, id);
}

// A submit that ran only once has no times but its leaves', so a sum would leave it out.
static void add_up_submits(struct gpu_metrics *metrics)
{
    struct gpu_time duration = time_of(NULL), pipelined = duration;
    for (uint32_t id = 1; id < arrlenu(metrics->events); id = metrics->frame->events[id].end) {
        const struct gpu_event_metrics *submit = &metrics->events[id];
        if (!submit->duration.runs && submit->has_children_ns)
            return;
        add_time(&duration, &submit->duration);
        add_time(&pipelined, &submit->pipelined);
    }
    metrics->events->duration = duration;
    metrics->events->pipelined = pipelined;
}

static uint32_t count_busy_submits(const struct gpu_metrics *metrics)
{
    uint32_t count = 0;
    for (size_t id = 0; id < arrlenu(metrics->events); id++)
        count += metrics->frame->events[id].kind == GPU_SUBMIT && metrics->events[id].work &&
                 metrics->events[id].duration.runs;
    return count;
}

static void join_notes(struct gpu_metrics *metrics, uint32_t id)
{
    AUTO_FREE char *line = NULL;
    EACH (note, metrics->frame->events[id].notes)
        text_append(&line, "%s%s", line ? "; " : "", *note);
    uint32_t submits = id == 0 && metrics->events->duration.runs ? count_busy_submits(metrics) : 0;
    if (submits > 1)
        text_append(&line, "%sits duration is the sum of %u submits, each run alone",
                    line ? "; " : "", submits);
    if (id == 0 && !metrics->frame->is_whole)
        text_append(&line, "%sthe analysis was cut short", line ? "; " : "");
    metrics->events[id].note = line ? arena_strdup(&metrics->arena, line) : NULL;
}

struct gpu_metrics gpu_metrics_of(const struct gpu_frame *frame)
{
    struct gpu_metrics metrics = {frame};
    uint32_t count = (uint32_t)arrlen(frame->events);
    CLEANUP(working)
    struct working working = {&metrics, .grounds = must_calloc(count, sizeof(struct ground))};
    list_measures(&working);
    arrsetlen(metrics.events, count);
    double samples = 1;
    for (uint32_t id = 0; id < count; id++) {
        follow_samples(&frame->events[id], &samples);
        take_own(&working, id, samples);
    }
    for (uint32_t id = count; id-- > 0;) { // so children come before their parents
        if (id == 0)
            add_up_submits(&metrics);
        derive_ratios(&working, id);
        join_notes(&metrics, id);
        if (id > 0)
            add_to_parent(&working, id);
    }
    return metrics;
}

void gpu_metrics_cleanup(struct gpu_metrics *metrics)
{
    EACH (event, metrics->events)
        free(event->values);
    arrfree(metrics->events);
    arrfree(metrics->measures);
    arena_cleanup(&metrics->arena);
}
