#include "measure/statistics/metric.h"

const struct metric_info all_metrics[METRIC_COUNT] = {
    [METRIC_WALL_TIME] = {"wall_seconds", "Wall time", IN_SECONDS},
    [METRIC_CPU_TIME] = {"cpu_seconds", "CPU time", IN_SECONDS},
    [METRIC_PEAK_RSS] = {"peak_rss_bytes", "Peak RSS", IN_BYTES},
    [METRIC_MINOR_FAULTS] = {"minor_faults", "Minor faults", IN_EVENTS},
    [METRIC_MAJOR_FAULTS] = {"major_faults", "Major faults", IN_EVENTS},
    [METRIC_BYTES_READ] = {"read_bytes", "Read from disk", IN_BYTES},
    [METRIC_INSTRUCTIONS] = {"instructions", "Instructions", IN_EVENTS},
    [METRIC_CYCLES] = {"cycles", "Cycles", IN_EVENTS},
    [METRIC_ICACHE_MISSES] = {"icache_misses", "I-cache misses", IN_EVENTS},
    [METRIC_ITLB_MISSES] = {"itlb_misses", "iTLB misses", IN_EVENTS},
    [METRIC_BRANCHES] = {"branches", "Branches", IN_EVENTS},
    [METRIC_BRANCH_MISSES] = {"branch_misses", "Branch misses", IN_EVENTS},
    [METRIC_PRINTED] = {"printed", "Printed number", IN_PRINTED_UNIT},
};
