// runner.h: all that the judge asks of the world, so that a test can script it.
#pragma once

#include "measure/run/run.h"

enum run_purpose {
    RUN_TO_CHECK, // observed, with its behaviour kept
    RUN_FOR_MEMORY,
    RUN_FOR_TIME,
};

struct run_request {
    enum run_purpose purpose;
    size_t side, layout;
    const char *command;
    size_t padding; // these two are as in struct run_plan
    double patience;
};

struct runner {
    // Puts a layout of a side in place, and resets the state that runs leave.
    struct error *(*make_ready)(struct runner *runner, size_t side, size_t layout);
    struct error *(*run)(struct runner *runner, const struct run_request *request,
                         struct run_result *out);
    // As in page_cache.h and clock.h.
    void (*evict)(const char *path);
    double (*evictable_share)(const char *path);
    double (*now)(void);
    bool can_observe;
};

// In a command, it stands for the number of the layout.
#define LAYOUT_PLACEHOLDER "{layout}"

// The one that runs real commands. Set what follows `runner`, and call process_runner_open().
struct process_runner {
    struct runner runner;
    const struct run_rules *rules;
    char *const *subjects; // as for observer_new()
    // If the sides differ in more than their commands.
    struct error *(*put_in_place)(void *context, size_t side, size_t layout);
    void *context;

    struct module_table
        module_table; // shared by all runs, so that none reads symbols while it is timed
};

struct runner *process_runner_open(struct process_runner *processes);
void process_runner_cleanup(struct process_runner *processes);
