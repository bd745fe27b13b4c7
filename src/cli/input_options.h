// input_options.h: the options of the commands that read captures.
#pragma once

#include "cli/options.h"
#include "import/inputs.h"

// Each command has its own words for --binary.
// clang-format off
#define OPTIONS_FOR_ONE_INPUT(options, ...) \
    OPTION_SYMBOLS(&(options)->symbols, __VA_ARGS__), \
    {"mapping", "FILE", "the names for an NDK dump's hashes (repeatable)", \
     .list = &(options)->mappings, __VA_ARGS__}, \
    {"perf-event", "NAME", "of perf's samples, take only this event's", \
     .text = &(options)->event, __VA_ARGS__}
#define OPTIONS_FOR_WEIGHING(options, ...) \
    {"weight", "FILE=N", "count this input N times (repeatable); or N,N,... for all in turn", \
     .list = &(options)->weights, __VA_ARGS__}, \
    {"normalize", NULL, "count each input the same, however long it ran", \
     .flag = &(options)->normalize, __VA_ARGS__}
#define OPTIONS_FOR_INPUTS(options) OPTIONS_FOR_WEIGHING(options), OPTIONS_FOR_ONE_INPUT(options)
#define OPTION_KEEP_ARGUMENTS(options, ...) \
    {"keep-arguments", NULL, "keep the command of a callgrind profile or an older capture", \
     .flag = &(options)->keeps_arguments, __VA_ARGS__}
// clang-format on

// Once all inputs are read: refuses the options that none of them had a use for.
MUST_USE struct error *input_options_check(const struct input_options *options);
// The same for --binary, where a command has no use of its own for it.
MUST_USE struct error *input_options_check_binaries(const struct input_options *options);

// For --event: `text` has to be the id of one in the profile's GPU frame.
MUST_USE struct error *input_find_event(const char *path, const struct profile *profile,
                                        const char *text, uint32_t *out);
