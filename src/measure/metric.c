#include "measure/metric.h"

const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_WALL_TIME] = {"wall_seconds", "Wall time", UNIT_SECONDS},
    [METRIC_CPU_TIME] = {"cpu_seconds", "CPU time", UNIT_SECONDS},
    [METRIC_PEAK_RSS] = {"peak_rss_bytes", "Peak RSS", UNIT_BYTES},
    [METRIC_MINOR_FAULTS] = {"minor_faults", "Minor faults", UNIT_COUNT},
    [METRIC_MAJOR_FAULTS] = {"major_faults", "Major faults", UNIT_COUNT},
    [METRIC_BYTES_READ] = {"read_bytes", "Read from disk", UNIT_BYTES},
    [METRIC_INSTRUCTIONS] = {"instructions", "Instructions", UNIT_COUNT},
    [METRIC_CYCLES] = {"cycles", "Cycles", UNIT_COUNT},
    [METRIC_ICACHE_MISSES] = {"icache_misses", "I-cache misses", UNIT_COUNT},
    [METRIC_ITLB_MISSES] = {"itlb_misses", "iTLB misses", UNIT_COUNT},
    [METRIC_BRANCHES] = {"branches", "Branches", UNIT_COUNT},
    [METRIC_BRANCH_MISSES] = {"branch_misses", "Branch misses", UNIT_COUNT},
    [METRIC_PRINTED] = {"printed", "Printed number", UNIT_UNKNOWN},
};
