// command.h: huddle's commands. A new one is one file and one row.
#pragma once

#include "base/error.h"

struct invocation {
    const struct command *command;
    int argc;
    char **argv; // from the command's name on
    int status;  // a wait status for huddle to end with, if there is no error
};

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    const char *usage;
    const char *details;
    bool runs_program; // its operands are a command line, so options end at the first of them
    struct error *(*run)(struct invocation *invocation);
};

#define EACH_COMMAND(ROW) \
    ROW(optimize)         \
    ROW(trial)            \
    ROW(record)           \
    ROW(view)             \
    ROW(report)           \
    ROW(merge)            \
    ROW(export)           \
    ROW(order)            \
    ROW(relink)           \
    ROW(check)            \
    ROW(compare)

#define DECLARE_COMMAND(name) extern const struct command command_##name;
EACH_COMMAND(DECLARE_COMMAND)
#undef DECLARE_COMMAND
