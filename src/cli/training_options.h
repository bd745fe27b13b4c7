// training_options.h: --train, and how its commands run, for `check`, `order` and `refresh`.
#pragma once

#include "cli/options.h"
#include "measure/run/run.h"

struct training_options {
    char **commands; // array
    struct run_rules run;
    const char *ready; // as it was given
};

// Each command has its own words for --train. `needed` is the option that these go with, or NULL.
// clang-format off
#define RECORDING_OPTIONS(options, needed) \
    {"until", "FUNCTION", "end each recorded run when it is first called", \
     .text = &(options).run.record_options.until, .needs = (needed)}, \
    {"ready", "PATTERN", "or at a line of output (a regular expression)", \
     .text = &(options).ready, .needs = (needed)}, \
    {"prepare", "CMD", "run this before each of them", .text = &(options).run.prepare, \
     .needs = (needed)}, \
    {"timeout", "SECONDS", "fail a longer run", .seconds = &(options).run.timeout, \
     .needs = (needed)}, \
    {"allow-failure", NULL, "accept an exit status other than 0", \
     .flag = &(options).run.allow_failure, .needs = (needed)}, \
    {"module", "NAME", "record this system library too (a glob; repeatable)", \
     .list = &(options).run.record_options.modules, .needs = (needed)}, \
    {"exclude", "NAME", "leave these functions unrecorded (a glob; repeatable)", \
     .list = &(options).run.record_options.excluded, .needs = (needed)}
// clang-format on
#define TRAINING_OPTIONS(options) RECORDING_OPTIONS(options, "train")

// Call after parsing. From here on the commands, if there are any, have huddle's standard input.
void training_options_finish(struct training_options *options);
