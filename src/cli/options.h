// options.h: one table for each command feeds its parser, its help, the manual page and
// the shells' completions.
#pragma once

#include "cli/command.h"
#include "order/candidates.h"

#include <stdint.h>

// Exactly one of the targets is set. It keeps its value unless the option is given.
struct option_spec {
    const char *name;
    const char *value_name; // NULL for a flag
    const char *help;
    char letter; // or 0

    bool *flag;
    const char **text;
    char ***list; // array of borrowed strings, for an option that may be repeated
    double *seconds;
    double *percent;
    uint64_t *integer;
    int *choice;                // an index into `choices`, which is NULL-terminated
    const char *const *choices; // with `text`, they are only what shells offer
    const char
        *windows_name; // of a flag: as Windows tools spell it, after one dash and in any case
};

// `argv` starts at the command's name. For --help it prints the help and exits.
MUST_USE struct error *options_parse(const struct command *command, int argc, char **argv,
                                     char ***operands);

// For a value whose kind is known only once it is seen.
MUST_USE struct error *option_set_value(const struct option_spec *spec, char *value);

// Rows that several commands have.
// clang-format off
#define OPTION_SYMBOLS(target) \
    {"symbols", "DIR", "find debug files here (a folder or a file; repeatable)", .list = &(target)->paths}
#define OPTION_FORMAT(target) \
    {"format", "F", "text (default), csv, tsv, json or markdown", .choice = (target), \
     .choices = format_names}
#define OPTION_GOAL(target) \
    {"goal", "G", "startup, speed or both (default)", .choice = (target), .choices = goal_names}
#define OPTION_IGNORE_SYMBOL_PATH(target) \
    {"ignore-nt-symbol-path", NULL, "or -ignoreNTSymbolPath: skip _NT_SYMBOL_PATH's folders", \
     .flag = (target), .windows_name = "ignoreNTSymbolPath"}
// clang-format on

// Leaves `out` alone if `text` is NULL.
MUST_USE struct error *options_plot_step(const char *text, uint64_t *out);
