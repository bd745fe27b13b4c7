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
