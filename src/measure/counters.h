// counters.h: hardware counters for a process and its children, where the machine has any.
#pragma once

#include "measure/metric.h"

#include <stdint.h>
#include <sys/types.h>

// One perf event, counting user code from the process's next exec. -1 if it is not to be had.
int counter_open(pid_t process, uint32_t type, uint64_t config);
double counter_read(int counter); // NAN if it never counted

struct counters {
    int fds[METRIC_COUNT];
};

struct counters counters_open(pid_t process);
void counters_read(const struct counters *counters, struct sample *sample);
void counters_cleanup(struct counters *counters);
