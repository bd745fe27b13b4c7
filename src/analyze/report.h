// report.h: the tables of `huddle report`. A new one is one file and one row.
#pragma once

#include "analyze/labels.h"
#include "analyze/playback.h"
#include "analyze/table.h"
#include "analyze/totals.h"

struct report_job {
    const struct profile *profile;
    const struct totals *totals;
    const char *const *names; // the label of each function
    bool is_for_people;
    const bool *chosen;    // for each function, whether the user asked about it; NULL for all
    char *const *binaries; // array: relinked builds
    char *const *symbols;  // array: see debug_file.h
    const struct playback *playback;
};

struct report {
    const char *name;
    const char *when_empty; // how to get rows
    bool needs_playback;
    struct error *(*fill)(const struct report_job *job, struct table *out);
};

#define EACH_REPORT(ROW) \
    ROW(functions)       \
    ROW(calls)           \
    ROW(sites)           \
    ROW(pages)           \
    ROW(zones)           \
    ROW(memory)

#define DECLARE_REPORT(name) extern const struct report report_##name;
EACH_REPORT(DECLARE_REPORT)
#undef DECLARE_REPORT

static inline bool is_chosen(const struct report_job *job, uint32_t function)
{
    return !job->chosen || job->chosen[function];
}
