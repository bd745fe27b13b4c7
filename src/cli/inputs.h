// inputs.h: the captures and other tools' profiles on a command line, as one profile.
#pragma once

#include "import/import.h"

// Zero it, and let options_parse() fill it.
struct input_options {
    char **weights, **symbols, **binaries, **mappings; // arrays
    const char *event;
    bool normalize, keeps_arguments;
    bool refuses_gpu; // for a command that would lose a GPU frame, rather than pass over it

    struct import_session session; // what reading them has loaded
    bool needs_binaries;           // an input was imported, or has only the recorder's addresses
};
void input_options_cleanup(struct input_options *options);

// Each command has its own words for --binary.
// clang-format off
#define OPTIONS_FOR_ONE_INPUT(options) \
    OPTION_SYMBOLS(&(options)->symbols), \
    {"mapping", "FILE", "the names for an NDK dump's hashes (repeatable)", \
     .list = &(options)->mappings}, \
    {"perf-event", "NAME", "of perf's samples, take only this event's", .text = &(options)->event}
#define OPTIONS_FOR_INPUTS(options) \
    {"weight", "FILE=N", "count this input N times (repeatable); or N,N,... for all in turn", \
     .list = &(options)->weights}, \
    {"normalize", NULL, "count each input the same, however long it ran", \
     .flag = &(options)->normalize}, \
    OPTIONS_FOR_ONE_INPUT(options)
#define OPTION_KEEP_ARGUMENTS(options) \
    {"keep-arguments", NULL, "keep the command of a callgrind profile or an older capture", \
     .flag = &(options)->keeps_arguments}
// clang-format on

// Reads the NULL-terminated `arguments` (see input_list.h) one at a time, names what was recorded
// stripped, and merges them: so `out` has its runs, even for one input. It warns of inputs that
// hold no calls and of modules whose builds differ. `out` starts zeroed.
MUST_USE struct error *inputs_merge(char *const *arguments, struct input_options *options,
                                    struct profile *out);

// Reads one input as it is, but for those names. It may be empty.
MUST_USE struct error *input_read(char *path, struct input_options *options, struct profile *out);

// For --event: `text` has to be the id of one in the profile's GPU frame.
MUST_USE struct error *input_find_event(const char *path, const struct profile *profile,
                                        const char *text, uint32_t *out);
// For those who can do nothing with a GPU frame: a warning, or an error if it is all that there is.
MUST_USE struct error *input_pass_over_gpu(const char *path, struct profile *profile);

// Whether it was recorded for its zones, and has no functions.
bool is_only_of_zones(const struct profile *profile);
// How to get functions, for an input that has none.
const char *inputs_hint_for_none(const struct input_options *options,
                                 const struct profile *profile);
// For commands that can do nothing with zones.
MUST_USE struct error *inputs_require_functions(char *const *arguments,
                                                const struct input_options *options,
                                                const struct profile *merged);
