// perf_rings.h: the kernel's CPU clock, sampling a process and all that it starts.
//
// Events that children inherit need a ring buffer for each CPU. Their records are merged by time,
// so that a sample never comes before the mapping that it is in.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <linux/perf_event.h>

struct perf_rings;

// NULL where perf events are denied. A child that is yet to exec is sampled from then on.
struct perf_rings *perf_rings_open(pid_t pid, bool from_exec, uint64_t period_ns);
void perf_rings_close(struct perf_rings *rings); // NULL is fine

// A sample holds the ids, the time, the registers and the stack. `body` lasts until the next call.
// False if there is no record from before `limit_ns`.
bool perf_rings_next(struct perf_rings *rings, uint64_t limit_ns, struct perf_event_header *header,
                     struct reader *body);
// Whether all that was sampled has ended.
bool perf_rings_are_over(const struct perf_rings *rings);
