// metric.h: what is measured of one run, with all the processes that it waited for.
#pragma once

enum metric {
    METRIC_WALL_TIME,
    METRIC_CPU_TIME,
    METRIC_PEAK_RSS, // of the largest process that counts: see observer.h
    METRIC_MINOR_FAULTS,
    METRIC_MAJOR_FAULTS,
    METRIC_BYTES_READ, // from disk
    METRIC_INSTRUCTIONS,
    METRIC_CYCLES,
    METRIC_ICACHE_MISSES,
    METRIC_ITLB_MISSES,
    METRIC_BRANCHES,
    METRIC_BRANCH_MISSES,
    METRIC_PRINTED, // by the program itself
    METRIC_COUNT,
};

enum metric_unit {
    IN_SECONDS,
    IN_BYTES,
    IN_EVENTS,
    IN_PRINTED_UNIT,
};

struct metric_info {
    const char *key;   // for scripts
    const char *label; // for people
    enum metric_unit unit;
};
extern const struct metric_info all_metrics[METRIC_COUNT];

struct sample {
    double values[METRIC_COUNT]; // NAN where this machine cannot tell
};
