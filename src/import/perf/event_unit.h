// event_unit.h: what the period of a perf event counts.
#pragma once

// "cycles" for cycles:ppp and cpu_core/cycles/, and "ns" for cpu-clock. The caller frees it.
char *perf_event_unit(const char *event);
