// probe.h: follows one run of a command with ptrace, for one kind of fact.
#pragma once

#include "explain/trace.h"
#include "measure/run/run.h"

// `stop_ns` is that of an earlier trace of the kind, or 0. What is found of modules goes into
// the catalog.
MUST_USE struct error *probe_run(struct run_plan plan, enum probe_kind kind, double stop_ns,
                                 struct catalog *catalog, struct start_trace *trace,
                                 struct run_result *result);
