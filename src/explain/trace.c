#include "explain/trace.h"

#include "base/array.h"

const char *const phase_names[] = {"exec", "load", "relocate", "initialize", "main", "exit"};

void cpu_time_add(struct cpu_time *sum, const struct cpu_time *part, double factor)
{
    sum->ns += factor * part->ns;
    sum->sampled_ns += factor * part->sampled_ns;
    sum->sampled_user_ns += factor * part->sampled_user_ns;
}

void start_trace_cleanup(struct start_trace *trace)
{
    arrfree(trace->images);
    arrfree(trace->spans);
    arena_cleanup(&trace->arena);
}

void traces_cleanup(struct start_trace **traces)
{
    EACH (trace, *traces)
        start_trace_cleanup(trace);
    arrfree(*traces);
}

double trace_total_ns(const struct start_trace *trace)
{
    double ns = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        ns += trace->phase_ns[phase];
    return ns;
}

// Of two that start together, a phase comes first.
static int by_start(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->phase, b->phase);
}

struct stretch {
    double from_ns, to_ns, factor; // where it started, and where it does now
};

static double fitted(const struct stretch *stretches, double ns)
{
    size_t after = LOWER_BOUND(i, arrlenu(stretches), stretches[i].from_ns <= ns);
    const struct stretch *stretch = after ? &stretches[after - 1] : &(struct stretch){.factor = 1};
    return stretch->to_ns + (ns - stretch->from_ns) * stretch->factor;
}

void trace_fit(struct start_trace *trace, const double phase_ns[PHASE_COUNT])
{
    SORT(trace->spans, by_start);
    AUTO_ARRAY struct stretch *stretches = NULL;
    EACH (span, trace->spans) {
        if (span->kind != SPAN_PHASE || !trace->images[span->image].is_root)
            continue;
        double own_ns = trace->phase_ns[span->phase];
        struct stretch next = {span->start_ns, fitted(stretches, span->start_ns),
                               own_ns ? phase_ns[span->phase] / own_ns : 1};
        arrput(stretches, next);
        if (span->phase == PHASE_EXIT) // no thread is left to see the kernel's part
            span->ns += trace->teardown_ns;
    }
    EACH (span, trace->spans) {
        double end_ns = fitted(stretches, span->start_ns + span->ns);
        span->start_ns = fitted(stretches, span->start_ns);
        span->ns = end_ns - span->start_ns;
    }
}
