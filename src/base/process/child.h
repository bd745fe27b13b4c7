// child.h: starting programs and hearing from them.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct child_plan {
    char *const *argv;
    char *const *environment;  // array of NAME=VALUE to add
    int input, output, errors; // descriptors for 0, 1 and 2; zero leaves huddle's own
    // For measuring: the child has its own process group, dies with huddle, and does not count
    // huddle's size in its peak RSS.
    bool lean;
    bool has_watchdog; // it and all that it starts end if huddle is killed; for child_run() only
};

// A child waits just before exec until it is released, so that it can be traced or timed from
// its first instruction.
struct child {
    pid_t pid;
    int gate;
};

MUST_USE struct error *child_start(const struct child_plan *plan, struct child *out);
void child_release(struct child *child);
void child_abandon(struct child *child); // instead of releasing it

enum child_event_kind {
    CHILD_CHANGED,
    CHILD_OUTPUT_READY,
    CHILD_SIGNAL_NOTED,
    CHILD_DEADLINE,
    CHILD_NONE_LEFT,
};

struct child_event {
    enum child_event_kind kind;
    pid_t pid;
    int status; // as from waitpid
    uint64_t peak_rss;
    bool is_traced; // for whoever has dealt with it as a tracer to set
};

struct child_watch {
    int output; // a descriptor to watch too, or -1
    double deadline;
    bool eager; // events come microseconds apart, so poll a little before sleeping
};

// Waits for any child or tracee.
struct child_event child_next_event(const struct child_watch *watch);

// Runs a program to its end. A noted signal ends it and all that it started, and is an error.
MUST_USE struct error *child_run(const struct child_plan *plan, int *status);
// The standard output of a quick command, or NULL.
char *child_output(char *const *argv);

// The file that exec would run for `name`.
MUST_USE struct error *program_find(const char *name, char **out);
// "exited with status 3", "was killed by SIGSEGV".
char *status_describe(int status);
