// report.h: the tables of `huddle report`. A new one is one file and one row.
#pragma once

#include "analyze/figures.h"
#include "analyze/labels.h"

struct report_job {
    const struct profile *profile;
    const struct totals *totals;
    const char *const *names; // the label of each function
    bool is_for_people;
    const bool *chosen;    // by a subject's id, whether the user asked about it; NULL for all
    char *const *binaries; // array: relinked builds
    char *const *symbols;  // array: see debug_file.h

    // For tables that are not about functions.
    const struct playback *playback;
    const struct subjects *subjects; // of the report's kind
    uint64_t plot_step;
};

// A column of a table that can be compared with a baseline's.
struct compared_column {
    const char *name;      // for scripts
    const char *statistic; // see figures.h
    int rank;              // from 1, among those that people see and that set the order of the rows
};

struct report {
    const char *name;
    const char *when_empty; // how to get rows
    enum subject_kind about;
    struct error *(*fill)(const struct report_job *job, struct table *out);
    void (*remark)(const struct report_job *job); // optional: on stderr, after the table
    const struct compared_column *compared;       // optional; it ends in a zeroed row
};

#define EACH_REPORT(ROW) \
    ROW(functions)       \
    ROW(calls)           \
    ROW(sites)           \
    ROW(pages)           \
    ROW(zones)           \
    ROW(memory)          \
    ROW(frames)          \
    ROW(leaks)           \
    ROW(usage)           \
    ROW(allocations)     \
    ROW(plots)           \
    ROW(messages)        \
    ROW(threads)         \
    ROW(processes)

#define HOW_TO_GET_ZONES "mark the program up with <huddle/huddle.h>, and record with --mode zones"
#define HOW_TO_GET_MEMORY "record with --heap, or report allocations with HUDDLE_ALLOC"

#define DECLARE_REPORT(name) extern const struct report report_##name;
EACH_REPORT(DECLARE_REPORT)
#undef DECLARE_REPORT

static inline bool is_chosen(const struct report_job *job, uint32_t id)
{
    return !job->chosen || job->chosen[id];
}

// The subject of a node of the report's tree, other than the root.
static inline const struct subject *subject_at(const struct report_job *job, uint32_t node)
{
    return &job->subjects->items[node - 1];
}

// Two cells: its OS thread id, which a fiber lacks, and its pid.
static inline void table_track(struct table *table, const struct playback *playback, uint32_t at)
{
    const struct track *track = &playback->tracks[at];
    table_integer_if(table, track->thread != 0, track->thread);
    table_integer(table, playback->processes[track->process].record->pid);
}

// Both sides and the change, for a report that has `compared`.
void fill_changes(const struct report *report, const struct report_job *job,
                  const struct report_job *baseline, struct table *out);
