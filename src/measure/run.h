// run.h: one unattended run of a shell command, measured and perhaps traced.
#pragma once

#include "measure/metric.h"
#include "measure/output.h"
#include "measure/printed.h"
#include "record/catalog.h"

// How the user wants every command run.
struct run_rules {
    struct selection selection;  // its `until` ends a run
    struct line_pattern ready;   // and so does a line of output that matches
    struct printed_rule printed; // the number to read from its output, if any
    const char *prepare;         // runs before each run, untimed; or NULL
    double timeout;              // seconds; 0 for the default
    bool allow_failure;
};

#define MOST_PADDING 4096

struct run_plan {
    const char *command;
    const struct run_rules *rules;
    struct catalog *catalog; // the run is traced if there is one, which `until` needs
    size_t padding;          // bytes added to the environment, which shift the stack
    bool hashes_output;
    // The first of many runs, traced. If it goes on for long the user hears how to end it, and it
    // fails if it leaves one of the user's programs running, which each later run would add to.
    bool is_rehearsal;
};

struct run_result {
    struct sample sample;
    int status;           // as from waitpid; 0 if it reached its end
    uint64_t output_hash; // of its standard output, but for the lines that hold the printed number
};

MUST_USE struct error *run_prepare(const struct run_rules *rules);
// A run that is ended early is killed, with all that it started.
MUST_USE struct error *run_command(const struct run_plan *plan, struct run_result *out);
// The program that the command starts with, if it needs no shell to tell. The caller frees it.
char *command_program(const char *command);
// An array of the absolute paths of those that are named by a path, and are not the system's.
char **commands_own_programs(char *const *commands);
