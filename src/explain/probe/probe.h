// probe.h: follows one run of a command with ptrace, for one kind of fact.
//
// Each kind disturbs the others: a breakpoint makes a page resident, and a constructor that is
// stopped at each system call takes far longer. So each has runs of its own.
#pragma once

#include "explain/trace.h"
#include "measure/run/run.h"

enum probe_kind {
    PROBE_MARK,   // only looks out for `until`
    PROBE_MEMORY, // each module's residency, loads and look-ups
    PROBE_USE,    // each module's use
    // The rest fill the trace, with phases.
    PROBE_PHASES, // a handful of stops. It needs the landmarks that PROBE_CALLS finds
    PROBE_CONSTRUCTORS,
    PROBE_CALLS, // every kind of span
};

// `stop_ns` is that of an earlier trace of PROBE_CALLS, or 0. What is found of modules goes into
// the catalog.
MUST_USE struct error *probe_run(struct run_plan plan, enum probe_kind kind, double stop_ns,
                                 struct catalog *catalog, struct start_trace *trace,
                                 struct run_result *result);
