// training_options.h: --train, and how its commands run, for `check` and `order`.
#pragma once

#include "cli/options.h"
#include "measure/run/run.h"

struct training_options {
    char **commands; // array
    struct run_rules run;
    const char *ready; // as it was given
};

// Each command has its own words for --train.
// clang-format off
#define TRAINING_OPTIONS(options) \
    {"until", "FUNCTION", "end each --train run when it is first called", \
     .text = &(options).run.record_options.until, .needs = "train"}, \
    {"ready", "PATTERN", "or at a line of output (a regular expression)", \
     .text = &(options).ready, .needs = "train"}, \
    {"prepare", "CMD", "run this before each of them", .text = &(options).run.prepare, \
     .needs = "train"}, \
    {"timeout", "SECONDS", "fail a longer run", .seconds = &(options).run.timeout, \
     .needs = "train"}, \
    {"allow-failure", NULL, "accept an exit status other than 0", \
     .flag = &(options).run.allow_failure, .needs = "train"}, \
    {"module", "NAME", "record this system library too (a glob; repeatable)", \
     .list = &(options).run.record_options.modules, .needs = "train"}, \
    {"exclude", "NAME", "leave these functions unrecorded (a glob; repeatable)", \
     .list = &(options).run.record_options.excluded, .needs = "train"}
// clang-format on

// Call after parsing. From here on the commands, if there are any, have huddle's standard input.
void training_options_finish(struct training_options *options);
