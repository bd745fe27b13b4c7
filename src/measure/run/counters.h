// counters.h: hardware counters for a process and its children, where the machine has any.
#pragma once

#include "measure/statistics/metric.h"

#include <stdint.h>
#include <sys/types.h>

struct counters {
    int *fds[METRIC_COUNT]; // arrays: one for each kind of core
};

struct counters counters_open(pid_t process);
void counters_read(const struct counters *counters, struct sample *sample);
void counters_cleanup(struct counters *counters);
