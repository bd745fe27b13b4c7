// run.h: one unattended run of a shell command: measured, and perhaps observed or recorded.
#pragma once

#include "measure/behaviour/behaviour.h"
#include "measure/run/input.h"
#include "measure/run/output.h"
#include "measure/statistics/metric.h"
#include "record/recorder.h"

// How the user wants every command run.
struct run_rules {
    struct record_options record_options; // its `until` ends a run
    struct line_pattern ready;            // and so does a line of output that matches
    struct printed_rule printed;          // the number to read from its output, if any
    struct input *input;                  // NULL for none
    const char *prepare;                  // runs before each run, untimed; or NULL
    double timeout;                       // seconds; 0 for the default
    bool allow_failure;
};

static inline bool run_has_mark(const struct run_rules *rules)
{
    return rules->record_options.until || rules->ready.text;
}

// A tracer of the caller's own, which also looks out for `until`.
struct follower {
    struct error *(*attach)(struct follower *self, struct child *child); // see attach.h
    void (*begin)(struct follower *self);                                // the child is let go
    void (*handle)(struct follower *self, pid_t thread, int status);
    // Unless what still runs is about to be killed, it is let go, which takes some more events.
    void (*end)(struct follower *self, bool lets_go);
    bool is_eager; // as in struct child_watch
    bool is_at_mark, holds_threads;
};

struct run_plan {
    const char *command;
    const struct run_rules *rules;
    size_t padding;  // bytes added to the environment, which shift the stack
    double patience; // seconds, where the rules have no timeout; 0 for the default

    // With any of these the run is traced, which `until` needs.
    struct module_table *module_table;
    const struct recording_plan *recording;
    struct follower *follower;

    bool is_observed;      // through the module table's tracer
    char *const *subjects; // as for observer_new()
    bool keeps_behaviour;

    // A run for a profile need not print the metric, and may exit before it reaches the mark.
    bool is_training;
    bool ends_gently; // at the mark it gets SIGTERM, and so the time to write its profile
    // The first of many runs. If it goes on for long the user hears how to end it, and it fails if
    // it leaves one of the user's programs running, which each later run would add to.
    bool is_rehearsal;
};

// A zeroed struct is ready for a run, and needs its cleanup either way.
struct run_result {
    struct sample sample; // but for the printed number
    double user_seconds;
    struct printed_number printed;
    struct behaviour behaviour; // only its status, unless it was to be kept
    struct observation observation;
};
void run_result_cleanup(struct run_result *result);

MUST_USE struct error *run_prepare(const struct run_rules *rules);
// A run that is ended early is killed, with all that it started.
MUST_USE struct error *run_command(const struct run_plan *plan, struct run_result *out);
// Prepares for a run and makes it.
MUST_USE struct error *run_alone(struct run_plan plan, struct run_result *out);
MUST_USE struct error *run_untimed(struct run_plan plan); // the same, for what it leaves behind

// An array of the absolute paths of the programs that the commands name by a path, but for the
// system's.
char **commands_own_programs(char *const *commands);
