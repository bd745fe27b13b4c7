// option_spec.h: a row of a command's table of options.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Options of one purpose stand in for each other, so a hint offers the one that applies.
enum option_purpose {
    FOR_PERIOD = 1, // of a recording
    FOR_ROWS,       // of a table
    FOR_PART,       // of a GPU event
};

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

    // When it has an effect, if not always: see option_rules.h.
    const char *needs, *excludes; // another option
    bool (*is_for)(int which);    // by the index of the command's mode, table or format
    enum option_purpose purpose;
};
