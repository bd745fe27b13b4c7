#include "explain/waterfall.h"

#include "base/array.h"

#include <math.h>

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

// Stretches each of the root's phases, with all that happens in it, to take that long.
static void fit(struct start_trace *trace, const double phase_ns[PHASE_COUNT])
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

static bool is_constructor_in(const struct span *span, const struct span *phase)
{
    return span->kind == SPAN_INITIALIZE && span->phase == PHASE_INITIALIZE &&
           span->image == phase->image;
}

// The waterfall's run stopped at each system call, which blurs its constructors. Those of one
// phase get their medians instead, and share the rest of it as gaps.
static void redraw_constructors(struct start_trace *waterfall, const struct span *phase,
                                const struct span *medians)
{
    double sum_ns = 0, count = 0;
    EACH (span, waterfall->spans) {
        if (!is_constructor_in(span, phase))
            continue;
        EACH (median, medians)
            if (median->module == span->module && median->function == span->function)
                span->ns = median->ns / (double)MAX(span->module->loads, 1);
        sum_ns += span->ns;
        count++;
    }
    double at_ns = phase->start_ns, gap_ns = fmax(0, phase->ns - sum_ns) / (count + 1);
    EACH (span, waterfall->spans) {
        if (is_constructor_in(span, phase)) {
            span->ns *= fmin(1, phase->ns / fmax(sum_ns, 1));
            span->start_ns = at_ns + gap_ns;
            at_ns = span->start_ns + span->ns;
        }
    }
}

static int by_total(const void *a, const void *b)
{
    return COMPARE(trace_total_ns(a), trace_total_ns(b));
}

struct start_trace waterfall_from(struct start_trace *traces, const double phase_ns[PHASE_COUNT],
                                  const struct span *constructors)
{
    SORT(traces, by_total);
    struct start_trace *typical = &traces[(arrlen(traces) - 1) / 2], waterfall = *typical;
    *typical = (struct start_trace){0};
    fit(&waterfall, phase_ns);
    EACH (span, waterfall.spans)
        if (span->kind == SPAN_PHASE && span->phase == PHASE_INITIALIZE &&
            waterfall.images[span->image].is_root)
            redraw_constructors(&waterfall, span, constructors);
    SORT(waterfall.spans, by_start);
    return waterfall;
}
