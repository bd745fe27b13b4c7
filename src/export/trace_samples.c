// Timed samples as slices: a function lasts for as long as a thread's samples keep showing it.
#include "capture/profile_unit.h"
#include "capture/title.h"
#include "export/stack_walk.h"
#include "export/trace.h"

struct sampled_thread {
    struct trace *trace;
    uint32_t row;
    uint32_t *open; // array of functions
};

static int by_thread_and_time(const void *left, const void *right)
{
    const struct stack_sample *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

static void change_stack(struct sampled_thread *thread, const uint32_t *stack, uint64_t time_ns)
{
    size_t same = 0;
    while (same < MIN(arrlenu(stack), arrlenu(thread->open)) && stack[same] == thread->open[same])
        same++;
    while (arrlenu(thread->open) > same)
        trace_add_edge(thread->trace, thread->row,
                       (struct slice_edge){arrpop(thread->open), CATEGORY_SAMPLE, time_ns, true});
    for (size_t i = same; i < arrlenu(stack); i++) {
        arrput(thread->open, stack[i]);
        trace_add_edge(thread->trace, thread->row,
                       (struct slice_edge){stack[i], CATEGORY_SAMPLE, time_ns});
    }
}

// A sample lasts until the next, unless that is so late that the thread must have been idle.
static bool runs_into(const struct stack_sample *sample, const struct stack_sample *next)
{
    return next->thread == sample->thread &&
           (next->time_ns - sample->time_ns) / 2 <= sample->weight;
}

static int shortest_first(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Cycles and page faults say nothing of how long a sample lasts. The usual gap between two does.
static void weigh_by_gaps(struct stack_sample *sorted)
{
    AUTO_ARRAY uint64_t *gaps = NULL;
    EACH (sample, sorted)
        if (sample > sorted && sample->thread == sample[-1].thread)
            arrput(gaps, sample->time_ns - sample[-1].time_ns);
    SORT(gaps, shortest_first);
    EACH (sample, sorted)
        sample->weight = gaps ? MAX(gaps[(arrlenu(gaps) - 1) / 2], 1) : 1;
}

void trace_samples(struct trace *trace)
{
    const struct profile *profile = trace->job->profile;
    AUTO_ARRAY struct stack_sample *samples = NULL;
    EACH (sample, profile->samples)
        arrput(samples, *sample);
    SORT(samples, by_thread_and_time);
    if (!profile_is_timed(profile))
        weigh_by_gaps(samples);

    // Samples do not say which process they are of.
    AUTO_FREE char *title = title_of(profile);
    uint32_t pid = trace_add_process(trace, 0, *title ? title : "samples");
    struct sampled_thread thread = {trace};
    AUTO_ARRAY uint32_t *stack = NULL;
    EACH (sample, samples) {
        const char *name = profile_thread_name(profile, sample->thread);
        if (sample == samples || sample->thread != sample[-1].thread)
            thread.row =
                trace_add_row(trace, (struct trace_row){.kind = ROW_THREAD, pid, sample->thread},
                              *name ? name : "thread");
        stack_of_frame(profile, sample->frame, &stack);
        change_stack(&thread, stack, sample->time_ns);
        if (sample == &arrlast(samples) || !runs_into(sample, sample + 1))
            change_stack(&thread, NULL, sample->time_ns + sample->weight);
    }
    arrfree(thread.open);
}
