// inputs.h: the captures on a command line, as one profile.
#pragma once

#include "capture/profile.h"

// Zero it, and let options_parse() fill it.
struct input_options {
    char **weights, **symbols, **binaries; // arrays
    bool normalize;
};
void input_options_cleanup(struct input_options *options);

// clang-format off
#define OPTIONS_FOR_INPUTS(options) \
    {"weight", "FILE=N", "count this input N times (repeatable); or N,N,... for all in turn", \
     .list = &(options)->weights}, \
    {"normalize", NULL, "count each input the same, however long it ran", \
     .flag = &(options)->normalize}, \
    OPTION_SYMBOLS(&(options)->symbols)
// clang-format on

// Reads the NULL-terminated `paths` one at a time, names what was recorded stripped, and merges
// them: so `out` has its runs, even for one input. It warns of inputs that hold no calls and of
// modules whose builds differ. `out` starts zeroed.
MUST_USE struct error *inputs_merge(char *const *paths, const struct input_options *options,
                                    struct profile *out);

// Reads one capture as it is, but for those names. It may be empty.
MUST_USE struct error *input_read(const char *path, char *const *symbols, struct profile *out);
